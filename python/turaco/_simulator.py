"""Python functions and executors as sources of labels and of trials. The journal and the batching are in Rust."""

import concurrent.futures
import contextlib
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from turaco._arrays import Floats, Names, Table, _column_labels, as_matrix
from turaco.errors import DataError

POLL_SECONDS = 0.05


def journal_stem(name: str, seed: int) -> Path:
    """Fits of one name share a journal, whatever their seeds. One that 0.1.0 kept for this seed is resumed."""
    folder, stem = Path(".turaco"), Path(name).stem
    folder.mkdir(exist_ok=True)
    seeded = f"{stem}-seed{seed}"
    return folder / (seeded if (folder / f"{seeded}.labels.csv").exists() else stem)


def outcomes(executor: Executor, function: Callable[[Any], Any], items: Sequence[Any]) -> Generator[list[Any]]:
    """Submits a call for each item. Yields the results so far, often none, so that the caller can look for Ctrl-C."""
    waiting = set()
    try:
        for item in items:
            waiting.add(executor.submit(function, item))
        while waiting:
            done, waiting = concurrent.futures.wait(waiting, POLL_SECONDS, concurrent.futures.FIRST_COMPLETED)
            # `wait` does not see a future that was cancelled before any worker took it up.
            done |= {future for future in waiting if future.cancelled()}
            # What succeeded is handed over, to be journalled, before a failure is raised.
            yield [future.result() for future in done if not future.cancelled() and future.exception() is None]
            for future in done:
                if future.cancelled():
                    raise concurrent.futures.CancelledError("its executor was shut down, or cancelled the work")
                future.result()
    finally:
        for future in waiting:
            future.cancel()


class Simulator:
    """A function from [rows, inputs] to [rows, outputs], as the native fit calls it."""

    def __init__(self, function: Callable[[Floats], Table], inputs: Names, executor: Executor | None) -> None:
        self.function, self.inputs, self.executor = function, inputs, executor

    def run(self, inputs: Floats) -> Generator[tuple[Table] | None]:
        """Yields None while the batch runs elsewhere, and then a tuple that holds its answer."""
        inputs = self.inputs.with_words(inputs)
        if self.executor is None:
            yield (self.function(inputs),)
            return
        with contextlib.closing(outcomes(self.executor, self.function, [inputs])) as answers:
            yield from ((done[0],) if done else None for done in answers)

    @staticmethod
    def columns(answer: Table, rows: int) -> tuple[list[str], list[str]]:
        """The names of an answer's columns of numbers, and of words. An array's are `out0`, `out1` and so on."""
        if (labels := _column_labels(answer)) is not None:
            words = [label for label in labels if any(isinstance(cell, str) for cell in np.ravel(answer[label]))]
            return [str(label) for label in labels if label not in words], [str(label) for label in words]
        shape = np.shape(answer)
        width = shape[-1] if len(shape) > 1 or (shape and rows == 1) else 1
        return [f"out{column}" for column in range(width)], []

    def matrix(self, answer: Table, outputs: Sequence[str]) -> Floats:
        if answer is None:
            raise DataError("the simulator returned None")
        return as_matrix(answer, Names(outputs, aliases=self.inputs.aliases))
