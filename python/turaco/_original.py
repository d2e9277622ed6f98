"""A Python callable as the original of a model: it gives labels, answers flagged rows and is timed."""

import logging
import time
import warnings
from collections.abc import Callable

import numpy as np

from turaco import _turaco
from turaco._arrays import Floats
from turaco._call import Call
from turaco._form import Form
from turaco.errors import SimulatorError

ROUNDING = 1e-13
"""Two answers that differ by no more than this share of their size are the same."""

ARRAY_ROWS = 512
"""The fewest rows that are tried as whole arrays at first, since some of them are called one at a time as well."""

FEWEST_ROWS = 48
"""The same, once arrays have been seen to work."""

RECHECK_STRIDE = 128
"""One row in so many is called a second time, alone."""

TIMING_SECONDS = 0.05


class Original:
    """Calls the function one row at a time, or on whole arrays for as long as that gives the same answers."""

    def __init__(self, call: Call, rows: Floats) -> None:
        """The first of `rows` that has an answer tells the form of the result."""
        self.call, self.has_raised = call, False
        self.takes_arrays: bool | None = None
        raised = None
        for row in rows:
            try:
                result = call(row)
                if not isinstance(result, complex) and result is not None:
                    break
            except Exception as error:
                raised = raised or error
        else:
            cause = f"{call.describe(rows[0])} raised {raised!r}" if raised else f"it returned {result!r}"
            raise SimulatorError(f"`{call.name}` has no answer at any of {len(rows)} inputs: {cause}") from raised
        self.form, self.example = Form(result), result
        self.labelled: list[tuple[Floats, Floats]] | None = None
        """If it is a list, it gains each batch of inputs and labels."""

    def __str__(self) -> str:
        return f"the Python function `{self.call.name}`, called on {'arrays' if self.takes_arrays else 'each row'}"

    def rows(self, x: Floats, *, strict: bool = False) -> Floats:
        """One call for each row. Unless `strict`, a row that raises or is not finite holds NaN."""
        y, first = _turaco.call_rows(self.call, x, len(self.form.names), self.form.flatten, strict)
        if first is not None and not self.has_raised:
            self.has_raised = True
            message = "%s raised %r, and such rows are flagged"
            logging.getLogger("turaco").warning(message, self.call.describe(x[first[0]]), first[1])
        return y if strict else _finite(y)

    def label(self, x: Floats) -> Floats:
        y = self._label(x)
        if self.labelled is not None:
            self.labelled.append((x.copy(), y.copy()))
        return y

    def _label(self, x: Floats) -> Floats:
        if (y := self._arrays(x)) is not None:
            return y
        y = self.rows(x)
        again = np.arange(len(x))[::RECHECK_STRIDE][::-1] if len(x) > 1 else np.arange(0)
        second = self.rows(x[again])
        if (differs := ~_agree(y[again], second)).any():
            row, other = again[differs][0], second[differs][0]
            raise SimulatorError(
                f"{self.call.describe(x[row])} gave {y[row].tolist()} and then {other.tolist()}. A stand-in needs a "
                "function of its inputs alone; give one that is noisy as `simulator`, with a budget"
            )
        return y

    def label_surely(self, x: Floats) -> Floats:
        """By single calls. If whole arrays give anything else, they are not used again."""
        y = self.rows(x)
        if (at_once := self._arrays(x)) is not None:
            self.takes_arrays = bool(_agree(y, at_once).all())
        return y

    def _arrays(self, x: Floats) -> Floats | None:
        """The outputs from one call, if single calls confirm them on a sample and at the extremes of each column."""
        if self.takes_arrays is False or len(x) < (FEWEST_ROWS if self.takes_arrays else ARRAY_ROWS):
            return None
        try:
            y = self._at_once(x)
        except Exception:
            # A function that has taken arrays may refuse these for the sake of one row.
            self.takes_arrays = bool(self.takes_arrays)
            return None
        both = np.nan_to_num(np.hstack([x, y]))
        failed = np.flatnonzero(np.isnan(y[:, 0]))[:4]
        sample = np.concatenate(
            [
                both.argmin(0),
                both.argmax(0),
                failed,
                np.arange(0 if self.takes_arrays else 32),
                np.arange(len(x))[::RECHECK_STRIDE],
            ]
        )
        self.takes_arrays = bool(_agree(y[sample], self.rows(x[sample])).all())
        return y if self.takes_arrays else None

    def _at_once(self, x: Floats) -> Floats:
        # An input with one value is most likely a setting, which the function may test or count up to.
        values = [column if column.min() < column.max() else column[0] for column in x.T]
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.simplefilter("error")
            parts = self.form.parts(self.call(values))
            y = np.column_stack([np.broadcast_to(part, len(x)) for part in parts]).astype(float, casting="same_kind")
        return _finite(y.reshape(len(x), len(self.form.names)))

    def nanoseconds(self, x: Floats) -> float:
        """The time of a row, in whichever way of calling is known to work and is quicker."""
        seconds = _row_seconds(self.rows, x)
        if self._arrays(x[: 8 * ARRAY_ROWS]) is not None:
            seconds = min(seconds, _row_seconds(self._at_once, x[: 8 * ARRAY_ROWS]))
        return 1e9 * seconds


def _row_seconds(run: Callable[[Floats], object], x: Floats) -> float:
    """The least over ever more rows, for as long as a moment allows."""
    count, least, start = 1, np.inf, time.perf_counter()
    while count == 1 or (time.perf_counter() - start < TIMING_SECONDS and count < 64 * len(x)):
        begun = time.perf_counter()
        run(x[:count])
        each = (time.perf_counter() - begun) / min(count, len(x))
        least, count = (min(least, each) if count > 256 else each), 2 * count
    return least


def _finite(y: Floats) -> Floats:
    y[~np.isfinite(y).all(axis=1)] = np.nan
    return y


def _agree(first: Floats, second: Floats) -> np.ndarray:
    """For each row. An output near zero is judged by its size in the other rows."""
    sizes = np.abs(np.nan_to_num(first))
    typical = np.median(sizes, axis=0) if len(first) else 0.0
    is_near = np.abs(first - second) <= ROUNDING * np.maximum(sizes, typical)
    return np.asarray((is_near | np.isnan(first) & np.isnan(second)).all(axis=1))
