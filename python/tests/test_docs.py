"""The examples of docs/python.md run in order, and print what the page shows."""

import doctest
import importlib.util
import linecache
import re

from conftest import ROOT


def test_the_examples_run():
    blocks = re.findall(
        r"^```(python|pycon)\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.MULTILINE | re.DOTALL
    )
    assert len(blocks) > 5
    names = {"__name__": "manual"}
    for number, (kind, text) in enumerate(blocks):
        if "import torch" in text and importlib.util.find_spec("torch") is None:
            continue
        if kind == "python":
            # This is how a notebook keeps a cell's source, which `from_function` reads.
            file = f"<example {number}>"
            linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
            exec(compile(text, file, "exec"), names)
        else:
            session = doctest.DocTestParser().get_doctest(text, names, f"example {number}", "docs/python.md", 0)
            assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session, clear_globs=False).failed == 0
            names = session.globs
