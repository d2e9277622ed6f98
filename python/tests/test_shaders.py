"""Shaders in several files, and with macros."""

import pickle
import shutil
from pathlib import Path

import pytest

import turaco


def test_a_shader_takes_folders_macros_and_several_files(tmp_path: Path) -> None:
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/g.glsl").write_text("float g(float x) { return x * K; }")
    files = [tmp_path / "h.glsl", tmp_path / "f.glsl"]
    files[0].write_text("float h(float x) { return x + 1.; }")
    files[1].write_text("#include <g.glsl>\n#ifdef ON\nfloat f(float x) { return h(g(x)); }\n#endif")
    program = turaco.load(files, include=tmp_path / "lib", define={"ON": True, "K": 2.5})
    parsed = turaco.parse("#include <g.glsl>", language="glsl", include=[tmp_path / "lib"], define=["K=3"])
    with pytest.raises(turaco.OptionsError, match=r"hidden by `#ifdef ON`(?s:.*)with `define`"):
        turaco.load(files, "f", include=tmp_path / "lib", define={"ON": False})
    with pytest.raises(turaco.OptionsError, match="would replace"):
        program.fit(20, report=tmp_path / "lib/g.glsl")
    shutil.rmtree(tmp_path / "lib")
    assert [each([2.0])[0] for each in (program, pickle.loads(pickle.dumps(program)), parsed)] == [6.0, 6.0, 6.0]


def test_a_hash_is_refused() -> None:
    program = turaco.parse(
        "float f(float p) { return fract(p * p * 1000.0); }", language="glsl", domain={"p": (29, 31)}
    )
    for attempt in (lambda: program([30.1]), lambda: program.fit(20), program.convert):
        with pytest.raises(turaco.SourceError, match="f32 and f64 disagree"):
            attempt()
