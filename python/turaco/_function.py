"""Gathers a live function and what it names into the text of a module, which the Rust front end then reads."""

import ast
import dis
import linecache
import numbers
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from turaco.errors import SourceError


def referenced(function: FunctionType) -> dict[str, Any]:
    """The values of the global and enclosing variables that a function reads."""
    values = {
        name: function.__globals__[name] for name in _global_names(function.__code__) if name in function.__globals__
    }
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # The variable has no value yet.
            continue
    return values


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def module_text(function: Callable[..., Any]) -> tuple[str, str, str]:
    """Returns a file name, the text and the function's name. Each line of the function's own file keeps its number."""
    if not isinstance(function, FunctionType):
        raise SourceError(f"{function!r} is not a plain Python function")
    file, entry = function.__code__.co_filename, function.__code__.co_name.replace("<lambda>", "anonymous")
    placed: dict[int, str] = {}
    appended: list[str] = []
    meanings: dict[str, object] = {}
    pending: list[tuple[str, Any]] = [(entry, function)]
    while pending:
        name, value = pending.pop()
        meaning = _binding(name, value) or value
        if name in meanings:
            if meanings[name] is not meaning and not (isinstance(meaning, str) and meanings[name] == meaning):
                raise SourceError(
                    f"`{name}` means different things in the functions that {function.__name__} calls; rename one"
                )
            continue
        meanings[name] = meaning
        if _binding(name, value):
            appended.append(meaning)
        else:
            lines = _definition(name, value)
            if value.__code__.co_filename == file and placed.keys().isdisjoint(lines):
                placed.update(lines)
            else:
                appended.extend(lines.values())
            pending.extend(_readable(value).items())
    own = [placed.get(number, "") for number in range(1, max(placed) + 1)]
    return f"{Path(file).stem.strip('<>')}.py", "\n".join([*own, *appended, ""]), entry


def _readable(function: FunctionType) -> dict[str, Any]:
    """As `referenced`, but refuses a value that cannot be written as source, with the line that uses it."""
    values, code = referenced(function), function.__code__
    for name, value in values.items():
        if not (_binding(name, value) or isinstance(value, FunctionType)):
            uses = (node.lineno for node in ast.walk(_find(code)[0]) if isinstance(node, ast.Name) and node.id == name)
            raise SourceError(
                f"{code.co_filename}, line {min(uses, default=code.co_firstlineno)}: `{name}` is a "
                f"{type(value).__name__}; only numbers, sequences of them, modules and plain functions can be read"
            )
    return values


def _definition(name: str, function: FunctionType) -> dict[int, str]:
    """A function's lines by number, under the name that its caller uses and with its defaults as they were evaluated.

    Decorators are left out: they have run, and this function is what they gave.
    """
    node, source = _find(function.__code__)
    # The tree counts columns in bytes.
    lines = {number: source[number - 1].rstrip("\r\n").encode() for number in range(node.lineno, _end(node)[0] + 1)}
    lines[max(lines)] = lines[max(lines)][: _end(node)[1]]
    keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    defaults = [
        *zip(node.args.defaults, function.__defaults__ or (), strict=False),
        *((default, (function.__kwdefaults__ or {}).get(keyword.arg)) for keyword, default in keywords if default),
    ]
    for default, value in reversed(defaults):
        last, column = _end(default)
        before, after = lines[default.lineno][: default.col_offset], lines[last][column:]
        lines.update(dict.fromkeys(range(default.lineno, last + 1), b""))
        lines[default.lineno] = before + (_literal(value) or "object()").encode() + after
    first, *rest = lines.values()
    start = first[node.col_offset :].decode()
    if isinstance(node, ast.Lambda):
        texts = [f"{name} = ({start}", *(line.decode() for line in rest)]
        texts[-1] += ")"
    else:
        indent = first[: node.col_offset]
        texts = [start.replace(f" {node.name}", f" {name}", 1), *(line.removeprefix(indent).decode() for line in rest)]
    return dict(zip(lines, texts, strict=True))


def _end(node: ast.expr | ast.stmt) -> tuple[int, int]:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def _find(code: CodeType) -> tuple[ast.FunctionDef | ast.Lambda, list[str]]:
    """A function's place in its file, and the file's lines."""
    source = linecache.getlines(code.co_filename)
    try:
        nodes = [
            node for node in ast.walk(ast.parse("".join(source))) if isinstance(node, ast.FunctionDef | ast.Lambda)
        ]
    except SyntaxError:
        nodes = []
    found = [
        node
        for node in nodes
        if getattr(node, "name", "<lambda>") == code.co_name
        and min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
    ]
    place = f"{code.co_filename}, line {code.co_firstlineno}"
    if not found:
        raise SourceError(f"{place}: the source of `{code.co_name}` is not there; define it in a file or a notebook")
    if len(found) > 1:
        raise SourceError(f"{place}: there are several lambdas on this line; give each its own")
    return found[0], source


def _binding(name: str, value: Any) -> str | None:
    """A statement that gives `name` this value, if it is a constant, a module, or a function of `math` or NumPy."""
    if isinstance(value, ModuleType):
        return f"import {value.__name__} as {name}"
    module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
    if callable(value) and module in ("math", "numpy"):
        return f"from {module} import {value.__name__} as {name}"
    literal = _literal(value)
    return literal and f"{name} = {literal}"


def _literal(value: Any) -> str | None:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, int):
        return repr(value if isinstance(value, bool) else int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).replace("inf", "1e999").replace("nan", "(1e999 - 1e999)")
    if isinstance(value, tuple | list):
        parts = [_literal(part) for part in value]
        return None if None in parts else f"({''.join(f'{part}, ' for part in parts)})"
    return None
