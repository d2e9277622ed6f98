"""A trained surrogate."""

import html
import pickle
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from turaco import _turaco
from turaco._arrays import Floats, Names, PathLike, Table, as_matrix, as_plain, as_rows, labelled_rows
from turaco._original import Original
from turaco.result import Result

if TYPE_CHECKING:
    import torch

FLAGS = np.array(["", *_turaco.Model.flag_names()])
"""By the codes that the native side gives."""


class Model:
    """A surrogate with its routing. Make one with `fit`, `Program.fit` or `load_model`. Threads may share it.

    `summary` holds what the fit reported, such as `labels`, `error` and `paths`. A loaded model lacks `error`.
    """

    def __init__(self, native: _turaco.Model, summary: Result | None = None, original: Original | None = None) -> None:
        self._native, self._original = native, original
        stored = Result.from_json(native.describe())
        self.inputs: tuple[str, ...] = Names(stored.pop("inputs"), *native.spelling())
        self.outputs: tuple[str, ...] = Names(stored.pop("outputs"), *native.spelling())
        self.summary = summary or stored

    @property
    def words(self) -> dict[str, list[str]]:
        """The words of each input that has some. An array of numbers, or an export, takes their indices."""
        return self._native.spelling()[0]

    @property
    def labels(self) -> int:
        """How many labels the fit used."""
        return self.summary.labels

    @property
    def error(self) -> float | None:
        """The fit's mean absolute error, in units of each output's standard deviation. None for a loaded model."""
        return self.summary.get("error")

    def predict(self, x: Table, *, extrapolate: bool = False) -> Floats:
        """The surrogate's outputs, as [rows, outputs], or as [outputs] for one flat row.

        A flagged row is never a silent guess: it holds the value of the program or the callable that gave the labels,
        and NaN if there is none. `extrapolate` asks for the guess.
        """
        y = self._answer(x, extrapolate, gradient=False)
        if self._original is not None and np.isnan(y.sum()):
            self._call_original(self._original, as_matrix(x, self.inputs), y.reshape(-1, len(self.outputs)))
        return y

    __call__ = predict

    def interval(self, x: Table, level: float = 0.95, *, extrapolate: bool = False) -> tuple[Floats, Floats]:
        """The low and high ends that hold the share `level` of new runs, noise included, each shaped as by `predict`.

        Both are the value itself where a flagged row holds the program's or the callable's, and NaN where it holds NaN.
        After a fit to a tolerance they are that far from the prediction, at any level.
        """
        rows = as_rows(x, self.inputs)
        low, high = self._native.interval(np.atleast_2d(rows), level, extrapolate)
        if self._original is not None and np.isnan(low).any():
            self._call_original(self._original, np.atleast_2d(rows), low, high)
        return (low, high) if rows.ndim == 2 else (low[0], high[0])

    @staticmethod
    def _call_original(original: Original, rows: Floats, *answers: Floats) -> None:
        missing = np.isnan(answers[0][:, 0]) & ~np.isnan(rows).any(axis=1)
        values = original.rows(rows[missing])
        for table in answers:
            table[missing] = values

    def gradient(self, x: Table, *, extrapolate: bool = False) -> Floats:
        """The exact derivatives of `predict` in your units, as [rows, outputs, inputs]."""
        return self._answer(x, extrapolate, gradient=True)

    def _answer(self, x: Table, extrapolate: bool, *, gradient: bool) -> Floats:
        # The usual forms skip the general conversion, which would cost more than a row's prediction.
        if (values := self._native.predict(as_plain(x), extrapolate, gradient)) is not None:
            return values
        rows = as_rows(x, self.inputs)
        values = self._native.predict(np.atleast_2d(rows), extrapolate, gradient)
        assert values is not None, "the rows were converted"
        return values if rows.ndim == 2 else values[0]

    def flags(self, x: Table) -> NDArray[np.str_]:
        """For each row `""`, or why the surrogate does not vouch for it.

        The flags are `"outside-domain"`, `"untrained-path"`, `"unresolved"`, `"no-data"` and `"simulator-fails"`.
        """
        return FLAGS[self._native.flags(as_matrix(x, self.inputs))]

    def paths(self, x: Table) -> list[str | None]:
        """The path of each row, or None where a condition has no value."""
        return self._native.paths(as_matrix(x, self.inputs))

    def evaluate(self, data: Table | PathLike | None = None, *, rows: int | None = None, seed: int = 0) -> Result:
        """Error by path, the worst input, and speed: on held-out `data`, or on fresh rows of the original.

        rows: how many fresh rows; by default 10,000, and fewer past 1,000 inputs.
        """
        labelled = None if data is None else labelled_rows(data, self.inputs, self.outputs)
        return Result.from_json(self._native.evaluate(labelled, rows, seed, self._original))

    def save(self, path: PathLike) -> None:
        """Writes one safetensors file, atomically. The command reads it too."""
        self._native.save(path)

    def export(
        self,
        to: Literal["c", "rust", "onnx", "glsl", "wgsl"],
        output: PathLike,
        *,
        name: str | None = None,
        precision: Literal["f32", "f64"] | None = None,
        gradient: bool = False,
        interval: float | None = None,
        flagged: Literal["nan", "exact", "guess"] | None = None,
        seed: int = 0,
    ) -> Result:
        """Writes a surrogate that needs no Turaco, and returns its measured deviation from this model.

        `interval` is a level, such as 0.95, and adds that interval to C, Rust and ONNX.
        """
        keywords = {name: value for name, value in locals().items() if name != "self"}
        return Result.from_json(self._native.export(keywords))

    def to_torch(self) -> "torch.nn.Module":
        """A float64 PyTorch module with the same values, differentiable in its inputs and its weights."""
        from turaco._torch import Surrogate

        return Surrogate(self.inputs, *self._native.tensor_graph())

    def __reduce__(self) -> tuple[Any, ...]:
        """A callable travels with its model if it can. Otherwise the copy gives NaN for flagged rows."""
        try:
            pickle.dumps(original := self._original)
        except (pickle.PicklingError, AttributeError, TypeError):
            original = None
        return _restore, (self._native.to_bytes(), self.summary, original)

    def __repr__(self) -> str:
        error = "" if self.error is None else f", error {self.error:.2g}"
        return f"<turaco.Model ({', '.join(self.inputs)}) -> ({', '.join(self.outputs)}): {self.labels} labels{error}>"

    def _repr_html_(self) -> str:
        return f"<p><code>{html.escape(repr(self))}</code></p>{self.summary._repr_html_()}"


def load_model(path: PathLike) -> Model:
    """Reads a model that `Model.save` or `turaco fit` wrote. The program's source is not needed."""
    return Model(_turaco.Model.load(path))


def _restore(content: bytes, summary: Result, original: Original | None = None) -> Model:
    return Model(_turaco.Model.from_bytes(content), summary, original)
