// Links WESL with the `wesl` package, and runs it as Dawn compiles it, so that neither Turaco's linker nor naga has a
// part. Standard input is a job in JSON, and standard output its results. Run it in a folder that has both packages.
import { readFileSync } from "node:fs";
import { create, globals } from "webgpu";
import { link } from "wesl";

const { GPUBufferUsage: usage, GPUMapMode } = globals;
const job = JSON.parse(readFileSync(0, "utf8"));

const code = job.link ? (await link(job.link)).dest : job.code;
const gpu = create(["backend=opengles"]);
const device = await (await gpu.requestAdapter({ featureLevel: "compatibility" })).requestDevice();
const module = device.createShaderModule({ code });
const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module, entryPoint: "test_main" } });

const buffer = (numbers, flags) => device.createBuffer({ size: 4 * numbers, usage: flags });
const given = buffer(job.inputs.length, usage.STORAGE | usage.COPY_DST);
const written = buffer(job.results, usage.STORAGE | usage.COPY_SRC);
const readable = buffer(job.results, usage.MAP_READ | usage.COPY_DST);
device.queue.writeBuffer(given, 0, new Float32Array(job.inputs));

const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
const entries = [given, written].map((buffer, binding) => ({ binding, resource: { buffer } }));
pass.setPipeline(pipeline);
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(job.rows);
pass.end();
encoder.copyBufferToBuffer(written, 0, readable, 0, 4 * job.results);
device.queue.submit([encoder.finish()]);
await readable.mapAsync(GPUMapMode.READ);
process.stdout.write(JSON.stringify([...new Float32Array(readable.getMappedRange())]), () => process.exit(0));
