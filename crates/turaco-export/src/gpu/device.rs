//! Compute shaders that read one array of f32 and write another.

use pollster::block_on;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, ErrorFilter, Features};

use turaco_core::{Error, Result};

/// The workgroup size that a shader must declare.
pub const WORKGROUP: usize = 64;

#[derive(Clone)]
pub struct Device {
    device: wgpu::Device,
    queue: wgpu::Queue,
    name: String,
}

/// A compiled shader. Its entry point is `main`; in group 0 it reads the storage at binding 0 and writes that at 1.
pub struct Pipeline {
    device: Device,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Export(format!("the GPU failed: {cause}"))
}

impl Device {
    /// The fastest adapter there is, which may be a software driver.
    pub fn open() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let wanted = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = block_on(instance.request_adapter(&wanted)).map_err(|_| {
            Error::options(
                "no GPU adapter was found; install a driver for Vulkan, Metal or Direct3D 12, or use the CPU"
                    .to_owned(),
            )
        })?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Features::PASSTHROUGH_SHADERS,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&descriptor)).map_err(failure)?;
        Ok(Self { device, queue, name: adapter.get_info().name })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn compile_wgsl(&self, source: &str) -> Result<Pipeline> {
        let descriptor = wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        self.link(&self.guarded(|| self.device.create_shader_module(descriptor))?)
    }

    /// Hands SPIR-V to a Vulkan driver as it is, which lets GLSL run as glslang compiled it.
    ///
    /// # Safety
    /// The words must be a valid compute shader with the bindings of a [`Pipeline`], and stay within its arrays.
    pub unsafe fn compile_spirv(&self, words: &[u32]) -> Result<Pipeline> {
        let entry = wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (WORKGROUP as u32, 1, 1) };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: vec![entry].into(),
            spirv: Some(words.into()),
            ..Default::default()
        };
        // SAFETY: the caller vouches for the words.
        self.link(&self.guarded(|| unsafe { self.device.create_shader_module_passthrough(descriptor) })?)
    }

    fn link(&self, module: &wgpu::ShaderModule) -> Result<Pipeline> {
        let entries = [0, 1].map(|binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding == 0 },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        });
        self.guarded(|| {
            let layout = self
                .device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
            let layouts = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
            let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&self.device.create_pipeline_layout(&layouts)),
                module,
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            });
            Pipeline { device: self.clone(), layout, pipeline }
        })
    }

    /// Turns the errors of `job` into a result. Outside a scope, wgpu panics on them.
    fn guarded<T>(&self, job: impl FnOnce() -> T) -> Result<T> {
        let scopes = [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
            .map(|filter| self.device.push_error_scope(filter));
        let value = job();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| block_on(scope.pop())).collect();
        errors.first().map_or(Ok(value), |error| Err(failure(error)))
    }
}

impl Pipeline {
    /// Runs at least `invocations` times, and returns the `results` numbers that were written.
    pub fn run(&self, inputs: &[f32], results: usize, invocations: usize) -> Result<Vec<f32>> {
        let Device { device, queue, .. } = &self.device;
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: 4 * results as u64,
                usage,
                mapped_at_creation: false,
            })
        };
        let readable = self.device.guarded(|| {
            let contents: &Vec<u8> = &inputs.iter().flat_map(|x| x.to_ne_bytes()).collect();
            let given = device.create_buffer_init(&BufferInitDescriptor {
                label: None,
                contents,
                usage: BufferUsages::STORAGE,
            });
            let written = buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            let readable = buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            let entries = [(0, &given), (1, &written)]
                .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() });
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.layout,
                entries: &entries,
            });
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(invocations.div_ceil(WORKGROUP) as u32, 1, 1);
            drop(pass);
            encoder.copy_buffer_to_buffer(&written, 0, &readable, 0, None);
            queue.submit([encoder.finish()]);
            readable
        })?;
        let (sender, receiver) = std::sync::mpsc::channel();
        readable.map_async(wgpu::MapMode::Read, .., move |outcome| drop(sender.send(outcome)));
        device.poll(wgpu::PollType::wait_indefinitely()).map_err(failure)?;
        receiver.recv().map_err(failure)?.map_err(failure)?;
        let bytes = readable.get_mapped_range(..).map_err(failure)?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect())
    }
}
