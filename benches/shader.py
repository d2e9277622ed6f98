"""An atmosphere shader beside its exported replacement, on a GPU or Mesa. Needs numpy and glslangValidator."""

import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import EXAMPLES, run_json, rust_bench, section, turaco

SOURCE = EXAMPLES / "shaders/atmosphere.glsl"
DOMAIN = ("--domain=view=0..1.5", "--domain=sun=0.1..1.5", "--domain=azimuth=0..3.14")
TOLERANCES = (5e-2, 2e-2)
SIDE = 256

# A frame is the whole sky at one height of the sun, which differs a little by pixel so that no work can be hoisted.
FRAME = f"""
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Given {{ float frames[]; }};
layout(std430, binding = 1) buffer Results {{ float results[]; }};
void main() {{
    uint pixel = gl_GlobalInvocationID.x;
    vec2 place = (vec2(pixel % {SIDE}u, pixel / {SIDE}u) + .5) / {SIDE}.;
    vec3 sum = vec3(0.);
    for (int frame = 0; frame < int(frames[0]); ++frame) {{
        float sun = .1 + 1.4 * fract(.618034 * float(frame) + .1 * place.x + .1 * place.y);
        sum += atmosphere(1.5 * place.y, sun, 3.14 * place.x);
    }}
    for (uint k = 0u; k < 3u; ++k) results[3u * pixel + k] = sum[k];
}}
"""


def render(folder: Path, declarations: str) -> tuple[Any, np.ndarray]:
    """The timing of a shader that declares `atmosphere`, and the colours of its first frame."""
    source, words, colours = (folder / name for name in ("frame.comp", "frame.spv", "colours"))
    source.write_text(f"#version 450\n{declarations}\n{FRAME}")
    subprocess.run(["glslangValidator", "-V", source, "-o", words], check=True, stdout=subprocess.DEVNULL)
    timing = run_json(rust_bench("turaco", "shader"), words, SIDE * SIDE, colours)
    return timing, np.fromfile(colours, np.float32).reshape(-1, 3)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, export = folder / "model.safetensors", folder / "export.glsl"
        original, truth = render(folder, SOURCE.read_text())
        lines = [["The original", "", "", f"{1e9 * original['seconds']:.3g}", ""]]
        for tolerance in TOLERANCES:
            start = time.perf_counter()
            options = ["--function", "atmosphere", *DOMAIN, "--relative", "--tolerance", tolerance, "--json"]
            run_json(turaco(), "fit", SOURCE, *options, "-o", model)
            seconds = time.perf_counter() - start
            for flagged in ("nan", "exact"):
                run_json(turaco(), "export", model, "--to", "glsl", "--flagged", flagged, "-o", export, "--json")
                timing, colours = render(folder, export.read_text())
                worst, speedup = abs(colours / truth - 1).max(), original["seconds"] / timing["seconds"]
                times = f"{1e9 * timing['seconds']:.3g}", f"{speedup:.1f}×"
                lines.append([f"{tolerance:.0%}, `--flagged {flagged}`", f"{seconds:.0f}", f"{worst:.1%}", *times])
    section(
        "A shader",
        f"`examples/shaders/atmosphere.glsl` and its exported replacement, in the same compute shader on "
        f"{original['device']}. Each draws the whole sky in {SIDE} × {SIDE} pixels, at many heights of the sun, and "
        "the time to move data is taken off. The fits are `--relative`, and the error is the worst against the "
        "original on one frame.",
        ["Tolerance, export", "Fit, s", "Worst error", "ns a pixel", "Speed-up"],
        lines,
    )


if __name__ == "__main__":
    main()
