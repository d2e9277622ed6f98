//! Bitmaps for pages.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Five stops of the viridis and the magma maps, whose lightness rises evenly.
pub(super) const VALUE_RAMP: Ramp = Ramp(["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]);
pub(super) const ERROR_RAMP: Ramp = Ramp(["#000004", "#51127c", "#b73779", "#fc8961", "#fcfdbf"]);

pub(super) struct Ramp([&'static str; 5]);

impl Ramp {
    /// The colour at a position from 0 to 1, in few enough shades to compress well.
    pub fn at(&self, position: f64) -> [u8; 3] {
        let steps = (position.clamp(0.0, 1.0) * 64.0).round() / 16.0;
        let stop = (steps as usize).min(3);
        let (from, to, blend) = (rgb(self.0[stop]), rgb(self.0[stop + 1]), steps - stop as f64);
        std::array::from_fn(|channel| (f64::from(from[channel]) * (1.0 - blend) + f64::from(to[channel]) * blend) as u8)
    }

    pub fn css(&self) -> String {
        format!("background:linear-gradient(to right,{})", self.0.join(","))
    }
}

/// Of one of our own `#rrggbb` constants.
pub(super) fn rgb(hex: &str) -> [u8; 3] {
    let [_, red, green, blue] = u32::from_str_radix(&hex[1..], 16).unwrap_or_default().to_be_bytes();
    [red, green, blue]
}

/// A PNG file of `width` columns, from rows of red, green and blue bytes.
///
/// # Panics
/// If the bytes do not fill at least one row, or a whole number of them.
pub fn png(width: usize, rgb: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, (rgb.len() / (3 * width)) as u32);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(rgb));
    written.expect("whole rows, written to memory");
    file
}

pub(super) fn data_url(width: usize, pixels: &[[u8; 3]]) -> String {
    format!("data:image/png;base64,{}", STANDARD.encode(png(width, pixels.as_flattened())))
}
