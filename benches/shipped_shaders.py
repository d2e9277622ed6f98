"""Functions of three.js, LYGIA, the glTF sample viewer and Bevy, as shipped, against Mesa.

    npm install --prefix FOLDER three@0.188.0 lygia@1.4.1 @khronosgroup/gltf-viewer@1.1.0 webgpu wesl
    cargo info bevy_pbr@0.20.1 && cargo info bevy_render@0.20.1
    pip install moderngl
    python benches/shipped_shaders.py FOLDER ~/.cargo/registry/src/*/

Mesa compiles the GLSL itself, and Dawn compiles the WGSL for it, so the reference shares no code with Turaco.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import moderngl
import numpy as np
from common import ROOT, section

import turaco

ROWS = 1000
EQUAL = 1e-3
"""The greatest gap in any row, as a share of the value or of the output's standard deviation, whichever is more."""
WGSL_ENTRY = "@compute @workgroup_size(1) fn test_main(@builtin(workgroup_id) id: vec3u) { test_row(id); }"


class Case(NamedTuple):
    library: str
    files: list[Path]
    function: str
    define: tuple[str, ...] = ()
    ranges: dict[str, tuple[float, float]] | None = None
    """For the inputs that are not on [0.05, 0.95]."""


def cases(modules: Path, crates: Path, viewer: Path) -> Iterator[Case]:
    def three(name: str) -> list[Path]:
        return [modules / f"three/src/renderers/shaders/ShaderChunk/{each}.glsl.js" for each in ("common", name)]

    film = {"outsideIOR": (1.0, 1.2), "eta2": (1.3, 2.0), "thinFilmThickness": (100.0, 400.0)}
    yield Case("three.js", three("lights_physical_pars_fragment"), "BRDF_GGX")
    yield Case("three.js", three("lights_physical_pars_fragment"), "BRDF_Sheen", ("USE_SHEEN",), {"normal": (0.1, 0.5)})
    yield Case("three.js", three("iridescence_fragment"), "evalIridescence", ("USE_IRIDESCENCE",), film)
    yield Case("three.js", three("tonemapping_pars_fragment"), "AgXToneMapping", (), {"color": (0.0, 8.0)})
    yield Case("three.js", three("bsdfs"), "BRDF_BlinnPhong", (), {"shininess": (1.0, 50.0)})

    lygia = modules / "lygia"
    yield Case("LYGIA", [lygia / "generative/snoise.glsl"], "snoise(vec3)", (), {"v": (-5.0, 5.0)})
    yield Case("LYGIA", [lygia / "color/space/rgb2lab.glsl"], "rgb2lab(vec3)")
    yield Case("LYGIA", [lygia / "color/mixOklab.glsl"], "mixOklab(vec3,vec3,float)")
    rays = {"eye_dir": (0.05, 0.57), "sun_dir": (0.05, 0.57)}
    yield Case("LYGIA", [lygia / "lighting/atmosphere.glsl"], "atmosphere(vec3,vec3)", (), rays)
    shading = [lygia / "lighting/shadingData/shadingData.glsl", lygia / "lighting/specular/cookTorrance.glsl"]
    yield Case("LYGIA", shading, "specularCookTorrance(ShadingData)")

    functions, brdf = viewer / "functions.glsl", viewer / "brdf.glsl"
    yield Case("glTF viewer", [functions, brdf], "BRDF_specularGGX")
    yield Case("glTF viewer", [functions, brdf], "BRDF_specularSheen")
    yield Case("glTF viewer", [functions, brdf, viewer / "iridescence.glsl"], "evalIridescence", (), film)
    yield Case(
        "glTF viewer", [viewer / "tonemapping.glsl"], "toneMap", ("TONEMAP_KHR_PBR_NEUTRAL",), {"color": (0.0, 4.0)}
    )

    bevy = crates / "bevy_pbr-0.20.1/src/render"
    yield Case("Bevy", [bevy / "pbr_lighting.wesl"], "Fd_Burley")
    yield Case("Bevy", [bevy / "pbr_lighting.wesl"], "specular_multiscatter")
    yield Case("Bevy", [bevy / "pbr_functions.wesl"], "calculate_F0")
    yield Case("Bevy", [bevy / "fog.wesl"], "atmospheric_fog")


def unpack_viewer(modules: Path, folder: Path) -> None:
    """The package ships its shaders as strings in one script."""
    script = (modules / "@khronosgroup/gltf-viewer/dist/gltf-viewer.module.js").read_text()
    for name, variable in re.findall(r'shaderSources.set\("(.*)", (\w+)\)', script):
        (text,) = re.findall(rf'^var {variable} = (".*");', script, re.MULTILINE)
        (folder / name).write_text(json.loads(text))


def pasted(file: Path, seen: set[Path]) -> str:
    """A file's shader, with each included file pasted in once."""
    if file.resolve() in seen:
        return ""
    seen.add(file.resolve())
    text = file.read_text().split("`")[1] if file.suffix == ".js" else file.read_text()
    return (
        re.sub(r'^[ \t]*#include "(.*)"', lambda found: pasted(file.parent / found[1], seen), text, flags=re.M) + "\n"
    )


def within(column: str) -> str:
    """The indices and members after a column's first name."""
    return re.sub(r"^\w+", "", column)


@cache
def context() -> Any:
    return moderngl.create_standalone_context(backend="egl", require=450)


def run_glsl(case: Case, program: turaco.Program, x: np.ndarray) -> np.ndarray:
    seen: set[Path] = set()
    text = "".join(f"#define {name} 1\n" for name in case.define) + "".join(pasted(file, seen) for file in case.files)
    # A compute shader can set plain globals, and has no derivatives for the functions that are not called.
    text = re.sub(r"\b(uniform|varying)\s+(?!(?:highp\s+)?\w*sampler)|(?<=[;\n])in\s+(?=[^()]*;)", "", text)
    name, _, types = case.function.rstrip(")").partition("(")
    overloads = (
        (result, [re.sub(r"\b(const|in|highp)\b", "", each).split() for each in written.split(",") if each.strip()])
        for result, written in re.findall(rf"(\w+)\s+{name}\s*\(([^()]*)\)\s*{{", text)
    )
    result, parameters = next(one for one in overloads if types in ("", ",".join(each[-2] for each in one[1])))
    body = [f"{each[-2]} {each[-1]};" for each in parameters]
    body += [f"test_set({column}, {index});" for index, column in enumerate(program.inputs)]
    body += [f"{result} test_result = {name}({', '.join(each[-1] for each in parameters)});"]
    width = len(program.outputs)
    for index, column in enumerate(program.outputs):
        body += [f"test_y[gl_WorkGroupID.x * {width} + {index}] = float(test_result{within(column)});"]
    setters = (
        f"void test_set(out {kind} a, int k) {{ a = {kind}(test_x[gl_WorkGroupID.x * {x.shape[1]} + k]); }}"
        for kind in ("float", "int", "uint", "bool")
    )
    lines = ["#version 450", "#define dFdx(a) (a)", "#define dFdy(a) (a)", "#define fwidth(a) (a)", text]
    lines += ["layout(local_size_x = 1) in;", "layout(std430, binding = 0) buffer TestX { float test_x[]; };"]
    lines += ["layout(std430, binding = 1) buffer TestY { float test_y[]; };", *setters, "void main() {", *body, "}"]
    given, results = context().buffer(x.astype(np.float32).tobytes()), context().buffer(reserve=4 * width * len(x))
    given.bind_to_storage_buffer(0)
    results.bind_to_storage_buffer(1)
    context().compute_shader("\n".join(lines)).run(len(x))
    return np.frombuffer(results.read(), np.float32).reshape(len(x), width)


def wgsl_caller(text: str, name: str, program: turaco.Program, x: np.ndarray) -> str:
    """Code that calls a function of `text` on one row. Integers among the inputs stay 0."""
    (written,) = re.findall(rf"fn {name}\(([^()]*)\)", text)
    parameters = re.findall(r"(\w+)\s*:\s*(?:ptr<function, (.+?)>|([\w<>]+))\s*(?:,|$)", written.strip())
    body = [f"var {each}: {pointee or kind};" for each, pointee, kind in parameters]
    for index, column in enumerate(program.inputs):
        body += [f"{column} = test_x[test_id.x * {x.shape[1]} + {index}];"] if x[:, index].any() else []
    body += [f"let test_result = {name}({', '.join('&' * bool(pointee) + each for each, pointee, _ in parameters)});"]
    for index, column in enumerate(program.outputs):
        root = re.sub(r"\W.*", "", column).removesuffix("_out")
        root = root if any(root == each and pointee for each, pointee, _ in parameters) else "test_result"
        body += [f"test_y[test_id.x * {len(program.outputs)} + {index}] = f32({root}{within(column)});"]
    return f"""
        @group(0) @binding(0) var<storage> test_x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> test_y: array<f32>;
        fn test_row(test_id: vec3u) {{ {" ".join(body)} }}"""


def run_dawn(folder: Path, job: dict[str, Any], x: np.ndarray, width: int) -> np.ndarray:
    job |= {"inputs": x.ravel().tolist(), "rows": len(x), "results": width * len(x)}
    command, environment = (
        ["node", "--input-type=module", "-e", (ROOT / "benches/dawn.mjs").read_text()],
        os.environ | {"EGL_PLATFORM": "surfaceless"},
    )
    done = subprocess.run(command, input=json.dumps(job), cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return np.array(json.loads(done.stdout), float).reshape(len(x), width)


def run_wesl(folder: Path, case: Case, program: turaco.Program, x: np.ndarray) -> np.ndarray:
    (file,) = case.files
    root, text = file.parent.parent, file.read_text()
    modules = {str(each.relative_to(root)): each.read_text() for each in root.rglob("*.wesl")}
    render = root.parent.with_name(root.parent.name.replace("pbr", "render")) / "src"
    others = {str(each.relative_to(render)): each.read_text() for each in render.rglob("*.wesl")}
    path = "::".join(["package", *file.relative_to(root).with_suffix("").parts])
    modules[str(file.relative_to(root))] += wgsl_caller(text, case.function, program, x)
    modules["main.wesl"] = f"import {path}::test_row;\n{WGSL_ENTRY}"
    libraries = [{"name": "bevy_render", "edition": "unstable_2025_1", "modules": others}]
    return run_dawn(folder, {"link": {"weslSrc": modules, "libs": libraries}}, x, len(program.outputs))


def draw(case: Case, program: turaco.Program) -> tuple[turaco.Program, np.ndarray]:
    """The program with the case's ranges, and rows of them in f32. Integers and booleans are 0."""
    ranges, source = {}, program.with_domain(dict.fromkeys(program.inputs, (0, 1)))
    for column in program.inputs:
        ranges[column] = (case.ranges or {}).get(re.sub(r"\W.*", "", column), (0.05, 0.95))
        try:
            source = source.with_domain({column: ranges[column]})
        except turaco.OptionsError:
            ranges[column] = (0.0, 0.0)
    low, high = np.array(list(ranges.values())).T
    return source, np.random.default_rng(0).uniform(low, high, (ROWS, len(low))).astype(np.float32).astype(float)


def gap(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.max(np.abs(ours - theirs) / np.maximum(np.maximum(np.abs(theirs), theirs.std(axis=0)), 1e-30)))


def compare(folder: Path, case: Case) -> list[object]:
    try:
        program, x = draw(case, turaco.load(case.files, case.function, define=case.define))
        program.convert()
        ours = program(x)
    except turaco.TuracoError as error:
        return ["", "", "refused: " + str(error).split(",")[0].splitlines()[0]]
    theirs = run_wesl(folder, case, program, x) if case.library == "Bevy" else run_glsl(case, program, x)
    return [len(program.inputs), f"{gap(ours, theirs):.0e}", "equal" if gap(ours, theirs) <= EQUAL else "**differs**"]


def main(folder: Path, crates: Path) -> None:
    with tempfile.TemporaryDirectory() as viewer:
        unpack_viewer(folder / "node_modules", Path(viewer))
        chosen = cases(folder / "node_modules", crates, Path(viewer))
        rows = [[f"`{case.function}`", case.library, *compare(folder, case)] for case in chosen]
    section(
        "Shaders as they are shipped",
        f"The greatest gap to Mesa in {ROWS:,} random rows, as a share of the value or of its standard deviation.",
        ["Function", "Library", "Inputs", "Gap", "Result"],
        rows,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
