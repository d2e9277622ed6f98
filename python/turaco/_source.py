"""The text of a live function: from its file if that still compiles to the same code, and else from the code."""

import __future__

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from turaco._bytecode import rebuild

Definition = ast.FunctionDef | ast.Lambda

LAYOUT = ("NOP", "RESUME", "CACHE", "EXTENDED_ARG", "PUSH_NULL", "PRECALL", "NOT_TAKEN")
"""Instructions that depend on the text around a function, and not on what it computes."""


def source_of(function: FunctionType) -> tuple[str, str]:
    """A file's name and a text that holds only the function, at its own line and without its decorators.

    They have run, and this function is what they were given.
    """
    code = function.__code__
    file = Path(code.co_filename)
    name = f"{file.parent.name}.__init__.py" if file.stem == "__init__" else f"{file.stem.strip('<>')}.py"
    for is_fresh in (False, True):
        if is_fresh:
            linecache.checkcache(code.co_filename)
        lines = linecache.getlines(code.co_filename, function.__globals__)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = _definitions("".join(lines)).get(code.co_name, [])
            for node in sorted(nodes, key=lambda node: abs(node.lineno - code.co_firstlineno)):
                if _compiles_to(node, code):
                    return name, "\n" * (node.lineno - 1) + _text(node, lines)
    return f"{code.co_name.strip('<>')} from bytecode.py", rebuild(code)


@functools.lru_cache(maxsize=32)
def _definitions(text: str) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    try:
        nodes = ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return found
    for node in nodes:
        if isinstance(node, Definition):
            found.setdefault(getattr(node, "name", "<lambda>"), []).append(node)
    return found


def _compiles_to(node: Definition, code: CodeType) -> bool:
    # pytest rewrites the code of an assertion, so there the place must do.
    if any(name.startswith("@py") for name in code.co_varnames):
        return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
    outer = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    inner = node if isinstance(node, ast.stmt) else ast.copy_location(ast.Expr(node), node)
    names = [] if code.co_name in code.co_freevars or isinstance(node, ast.Lambda) else [f"global {code.co_name}"]
    outer.body[0].body = [*ast.parse("".join(names)).body, inner]  # type: ignore[attr-defined]
    flags = code.co_flags & __future__.annotations.compiler_flag
    try:
        compiled = compile(outer, code.co_filename, "exec", flags=flags, dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    own = [each for each in _inner(_inner(compiled)[0]) if each.co_name == code.co_name]
    return list(_essence(own[-1])) == list(_essence(code))


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _essence(code: CodeType) -> Iterator[Any]:
    """What is left of some code without its lines, its qualified names and the ways in which a method is called."""
    yield code.co_varnames, code.co_argcount, code.co_kwonlyargcount
    steps = [step for step in dis.get_instructions(code) if step.opname not in LAYOUT]
    offsets = [step.offset for step in steps]
    for step in steps:
        name, value = step.opname.replace("_METHOD", "_ATTR"), step.argval
        if isinstance(value, CodeType):
            yield from _essence(value)
        elif step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            yield name, next((index for index, offset in enumerate(offsets) if offset >= value), None)
        elif not (isinstance(value, str) and "<locals>" in value):
            yield name, sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _text(node: Definition, source: list[str]) -> str:
    # The tree counts columns in bytes.
    lines = [line.encode() for line in source[node.lineno - 1 : node.end_lineno]]
    lines[-1] = lines[-1][: node.end_col_offset]
    indent, lines[0] = lines[0][: node.col_offset], lines[0][node.col_offset :]
    if isinstance(node, ast.Lambda):
        return f"({b''.join(lines).decode()})\n"
    return b"".join(line.removeprefix(indent) for line in lines).decode() + "\n"
