//! Times a compute shader: `shader SPIRV PIXELS COLOURS`. The shader reads a count of frames, and writes three numbers
//! for each pixel. Writes one frame to COLOURS as raw f32, and prints JSON, in seconds for each pixel of a frame.

use turaco_export::gpu::Device;

#[path = "shared/timing.rs"]
mod timing;
use timing::least_seconds;

/// Frames are added until they take this long, which hides the time to start a shader and to move its data.
const SECONDS: f64 = 0.2;

/// Mesa's software driver ends an invocation's loops after 65,535 turns in all.
const MOST_FRAMES: f32 = 128.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [shader, pixels, colours] = &arguments[..] else {
        eprintln!("run this through benches/shader.py");
        return Ok(());
    };
    let words: Vec<u32> = std::fs::read(shader)?.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)).collect();
    let (device, pixels) = (Device::open()?, pixels.parse::<usize>()?);
    // SAFETY: glslang has validated the shader, which has the pipeline's bindings and writes only its own pixel.
    let pipeline = unsafe { device.compile_spirv(&words) }?;
    let draw = |frames: f32| pipeline.run(&[frames], 3 * pixels, pixels);
    std::fs::write(colours, draw(1.0)?.into_iter().flat_map(f32::to_ne_bytes).collect::<Vec<_>>())?;
    let time = |frames| least_seconds(|| draw(frames).expect("it has run before"));
    let (idle, mut frames) = (time(0.0), 2.0);
    let mut seconds = time(frames);
    while seconds < SECONDS && frames < MOST_FRAMES {
        frames *= 4.0;
        seconds = time(frames);
    }
    let seconds = (seconds - idle) / f64::from(frames) / pixels as f64;
    println!("{}", serde_json::json!({ "device": device.name(), "seconds": seconds }));
    Ok(())
}
