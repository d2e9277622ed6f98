"""The problem that a table or some ranges pose, where there is no program."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from turaco import _turaco
from turaco._arrays import Floats, Table, as_cells, is_path, named_columns
from turaco.errors import DataError, OptionsError
from turaco.options import alias_pairs, domain_texts
from turaco.program import Program

Columns: TypeAlias = list[tuple[str, Floats | list[str]]]


def outline(
    options: dict[str, Any], outputs: str | Sequence[str] | None, ignore: str | Sequence[str] | None, *, is_fit: bool
) -> tuple[Program, _turaco.Read | None]:
    """Takes `data`, `domain` and `column` out of the options. Gives the problem, and the rows if there are any."""
    data, domain, aliases = options.pop("data", None), options.pop("domain", None) or {}, options.pop("column", None)
    outputs, ignore = _listed(outputs), _listed(ignore)
    name, tables = "a table", list[Any]()
    if data is None:
        name = getattr(options.get("simulator"), "__name__", "simulator").strip("<>")
    elif is_path(data):
        name, tables = Path(data).name, [data]
    elif isinstance(data, list) and data and all(map(is_path, data)):
        name, tables = Path(data[0]).name, data
    elif isinstance(data, tuple) and len(data) == 2:
        labels = [] if data[1] is None else _labels(data[1], outputs)
        tables, outputs = [_inputs(data[0], list(domain)) + labels], [heading for heading, _ in labels]
    elif is_fit and named_columns(data) is None:
        raise OptionsError("an array has no names for `outputs` to pick, so give `data` as the pair (x, y)")
    else:
        tables = [_inputs(data, list(domain))]
    native, rows = _turaco.Program.outline(
        name, tables, (outputs, ignore), domain_texts(domain), alias_pairs(aliases), is_fit
    )
    return Program(native), rows if tables else None


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else [str(name) for name in names]


def _inputs(x: Table, names: list[str]) -> Columns:
    """An array's columns are `x[0]`, `x[1]` and so on, unless the domain has another name for each."""
    if (columns := named_columns(x)) is not None:
        return columns
    cells = _unnamed(x)
    own = [f"x[{column}]" for column in range(len(cells))]
    is_renamed = len(names) == len(own) and not set(names) & set(own)
    return list(zip(names if is_renamed else own, cells, strict=True))


def _labels(y: Table, names: list[str]) -> Columns:
    if (columns := named_columns(y)) is not None and len(columns) > 1:
        header = [heading for heading, _ in columns]
        return [columns[at] for at in _turaco.match_columns(names, header, [])] if names else columns
    if columns is None:
        columns = [(f"out{column}", cells) for column, cells in enumerate(_unnamed(y))]
    if names and len(names) != len(columns):
        raise DataError(f"`outputs` has {len(names)} names, but the labels have {len(columns)} columns")
    return [(name, cells) for name, (_, cells) in zip(names, columns, strict=True)] if names else columns


def _unnamed(table: Table) -> list[Floats | list[str]]:
    try:
        array = np.asanyarray(table)
    except ValueError as error:
        raise DataError(f"cannot read the rows: {error}") from None
    if array.ndim not in (1, 2):
        raise DataError(f"an array of shape {array.shape} is not one of [rows, columns]")
    return [as_cells(column) for column in (array.T if array.ndim == 2 else [array])]
