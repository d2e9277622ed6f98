"""From what users hold (arrays, lists, frames and mappings) to rows of float64."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from turaco import _turaco
from turaco.errors import DataError

Floats: TypeAlias = NDArray[np.float64]
PathLike: TypeAlias = str | os.PathLike[str]

Table: TypeAlias = Any
"""An array or list of [rows, columns], or a pandas or polars frame or a mapping, whose columns are matched by name."""


class Names(tuple[str, ...]):
    """The names of some columns, with the `words` of those that are choices, and headings that stand for names."""

    words: Mapping[str, Sequence[str]]
    aliases: Sequence[tuple[str, str]]

    def __new__(
        cls,
        names: Iterable[str],
        words: Mapping[str, Sequence[str]] | None = None,
        aliases: Sequence[tuple[str, str]] = (),
    ) -> "Names":
        self = super().__new__(cls, names)
        self.words = {name: words[name] for name in self if name in words} if words else {}
        self.aliases = aliases
        return self

    @classmethod
    def of(cls, names: Sequence[str]) -> "Names":
        return names if isinstance(names, cls) else cls(names)

    def numbers(self, name: str, cells: Any, what: str) -> Floats:
        """One column, in which a word is its code."""
        if name not in self.words:
            return _as_floats(cells, what)
        return np.reshape(_turaco.word_codes(as_cells(cells), self.words[name]), np.shape(cells))

    def with_words(self, rows: Floats) -> NDArray[Any]:
        """Rows with words in place of their codes, as an array of objects. The same rows if no column has words."""
        table = rows.astype(object) if self.words else rows
        for name, words in self.words.items():
            table[:, self.index(name)] = np.array(words, object)[rows[:, self.index(name)].astype(int)]
        return table


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _column_labels(table: Table) -> list[Any] | None:
    """The keys of a table that has named columns. A pandas frame with only its default numbers has none."""
    if isinstance(table, Mapping):
        return list(table)
    labels = getattr(table, "column_names", None) or getattr(getattr(table, "dtype", None), "names", None)
    if labels is None:
        labels = getattr(table, "columns", None)
    return _named(labels)


def _named(labels: Any) -> list[Any] | None:
    return list(labels) if labels is not None and any(isinstance(label, str) for label in labels) else None


def as_rows(table: Table, names: Sequence[str]) -> Floats:
    """A contiguous array of [rows, columns], or of [columns] for one flat row."""
    # One row of a pandas frame is a series whose index holds the names.
    is_row = len(names) > 1 and getattr(table, "ndim", 0) == 1 and hasattr(table, "keys")
    labels = _named(table.keys()) if is_row else _column_labels(table)
    names = Names.of(names)
    if labels is None:
        array = _as_floats(_coded(table, names) if names.words else table, "the rows")
    else:
        found = [labels[at] for at in _turaco.match_columns(names, [str(label) for label in labels], names.aliases)]
        columns = [
            names.numbers(name, table[label], f"column `{label}`") for name, label in zip(names, found, strict=True)
        ]
        shapes = {column.shape for column in columns} - {()}
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise DataError(f"the columns must be flat and equally long, but have the shapes {sorted(shapes)}")
        return np.stack(np.broadcast_arrays(*columns), axis=-1)
    if len(names) == 1 and array.ndim < 2:
        return array.reshape((-1, 1) if array.ndim else 1)
    if array.shape == (0,):
        return array.reshape(0, len(names))
    if array.ndim not in (1, 2) or array.shape[-1] != len(names):
        raise DataError(f"an array of shape {array.shape} does not have a column for each of: {', '.join(names)}")
    return array


def _coded(table: Table, names: Names) -> Table:
    """Rows without names, with codes in place of their words. Rows of numbers alone hold the codes already."""
    cells = np.array(table, object)
    if len(names) == 1:
        cells = cells[..., None]
    if cells.shape[-1:] != (len(names),) or not any(isinstance(cell, str) for cell in cells.flat):
        return table
    for name in names.words:
        cells[..., names.index(name)] = names.numbers(name, cells[..., names.index(name)], "the rows")
    return cells[..., 0] if len(names) == 1 else cells


def as_cells(column: Any) -> Floats | list[str]:
    """A column of numbers as such, and any other as text, which the native side reads as it would a file's."""
    array = np.asarray(column)
    if array.dtype.kind in "fiub":
        return _as_floats(column, "a column").ravel()
    cells = array.ravel() if array.dtype == object else array.ravel().astype(str)
    return ["" if cell is None else str(cell) for cell in cells]


def named_columns(table: Table) -> list[tuple[str, Floats | list[str]]] | None:
    """The headings and cells of a frame, a mapping or a named series. None for a table without names."""
    if (labels := _column_labels(table)) is None:
        name = getattr(table, "name", None)
        return [(name, as_cells(table))] if isinstance(name, str) and name else None
    for label in labels:
        if np.ndim(table[label]) != 1:
            raise DataError(f"`{label}` must be one flat column, but has the shape {np.shape(table[label])}")
    return [(str(label), as_cells(table[label])) for label in labels]


def as_plain(table: Table) -> Table:
    """A list or array of real numbers as an array of float64, with no checks of its shape. Anything else as it is."""
    try:
        if type(table) in (np.ndarray, list, tuple) and (array := np.asarray(table)).dtype.kind in "fiu":
            return np.asarray(array, np.float64, "C")
    except ValueError:  # The rows are ragged, which `as_rows` explains.
        pass
    return table


def as_matrix(table: Table, names: Sequence[str]) -> Floats:
    return np.atleast_2d(as_rows(table, names))


def labelled_rows(data: Table, inputs: Sequence[str], outputs: Sequence[str]) -> "_turaco._Data":
    """A file as it is, or inputs and outputs from a pair or from one table that has both."""
    if is_path(data) or isinstance(data, _turaco.Read):
        return data
    if isinstance(data, tuple) and len(data) == 2:
        if data[1] is None:
            raise DataError("these samples have no labels; give the pair (x, y)")
        # A lone column of labels is that output, whatever it is called.
        y = np.asarray(data[1]) if len(outputs) == 1 and _is_one_column(data[1]) else data[1]
        return as_matrix(data[0], inputs), as_matrix(y, outputs)
    inputs = Names.of(inputs)
    both = as_matrix(data, Names([*inputs, *outputs], inputs.words, inputs.aliases))
    return both[:, : len(inputs)], both[:, len(inputs) :]


def known_rows(data: Table, inputs: Sequence[str], outputs: Sequence[str]) -> "_turaco._Data":
    """As `labelled_rows`, with NaN for outputs that the data lacks."""
    is_pair = isinstance(data, tuple) and len(data) == 2
    try:
        return labelled_rows(data, inputs, outputs)
    except DataError:
        if is_pair and data[1] is not None:
            raise
    x = as_matrix(data[0] if is_pair else data, inputs)
    return x, np.full((len(x), len(outputs)), np.nan)


def _is_one_column(table: Table) -> bool:
    return getattr(table, "shape", ())[1:] == (1,) and hasattr(table, "columns")


def _as_floats(values: Any, what: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"the type is {array.dtype}")
        if np.ma.isMaskedArray(values):
            array = np.where(np.ma.getmaskarray(values), np.nan, array)
        elif array.dtype == object and hasattr(values, "isna"):
            # pandas marks a missing value in a way that NumPy cannot convert.
            array = np.where(values.isna(), np.nan, array)
        return np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError) as error:
        raise DataError(f"cannot read {what} as real numbers: {error}") from None
