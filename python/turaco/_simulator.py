"""Python functions and executors as sources of labels and of trials. The journal and the batching are in Rust."""

import concurrent.futures
import contextlib
import functools
import pickle
import sys
import sysconfig
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from turaco._arrays import Floats, Table, as_matrix
from turaco._function import referenced
from turaco.errors import DataError

POLL_SECONDS = 0.05

LIBRARY_FOLDERS = tuple(sysconfig.get_paths()[kind] for kind in ("stdlib", "purelib", "platlib"))


def outcomes(executor: Executor, call: tuple[Any, ...], items: Sequence[Any]) -> Generator[list[Any]]:
    """Submits `call` with each item. Yields the results so far, often none, so that the caller can look for Ctrl-C."""
    waiting = {executor.submit(*call, item) for item in items}
    try:
        while waiting:
            done, waiting = concurrent.futures.wait(waiting, POLL_SECONDS, concurrent.futures.FIRST_COMPLETED)
            # What succeeded is handed over, to be journalled, before a failure is raised.
            yield [future.result() for future in done if future.exception() is None]
            for future in done:
                future.result()
    finally:
        for future in waiting:
            future.cancel()


class Simulator:
    """A function from [rows, inputs] to [rows, outputs], as the native fit calls it."""

    def __init__(self, function: Callable[[Floats], Table], outputs: Sequence[str], executor: Executor | None) -> None:
        self.function, self.outputs, self.executor = function, outputs, executor

    def run(self, inputs: Floats) -> Generator[Floats | None]:
        """Yields None while the batch runs elsewhere, and then its outputs."""
        if self.executor is None:
            yield self._outputs(self.function(inputs))
            return
        with contextlib.closing(outcomes(self.executor, (self.function,), [inputs])) as answers:
            yield from (self._outputs(done[0]) if done else None for done in answers)

    def _outputs(self, answer: Table) -> Floats:
        if answer is None:
            raise DataError("the simulator returned None")
        return as_matrix(answer, self.outputs)

    def identity(self) -> list[tuple[str, bool, bytes]]:
        """Named parts of the function, each with whether it is code. The rest is state, which running may change."""
        parts: list[tuple[str, bool, bytes]] = []
        _describe("simulator", self.function, parts, set())
        return parts


def _describe(name: str, value: Any, parts: list[tuple[str, bool, bytes]], seen: set[int]) -> None:
    """Follows the user's own functions, objects and modules down to plain values."""
    members: dict[str, Any] = {}
    if isinstance(value, FunctionType) and _is_users(value.__code__.co_filename):
        parts.append((f"the code of {name}", True, _code_text(value.__code__).encode()))
        members = {**referenced(value), "defaults": (value.__defaults__, value.__kwdefaults__)}
    elif isinstance(value, MethodType):
        members = {"method": value.__func__, "self": value.__self__}
    elif isinstance(value, functools.partial):
        members = {"function": value.func, **{str(n): part for n, part in enumerate(value.args)}, **value.keywords}
    elif isinstance(value, ModuleType | type):
        parts.append((name, True, value.__name__.encode()))
        if _is_users(_file_of(value)):
            members = {key: part for key, part in vars(value).items() if key == "__call__" or not key.startswith("__")}
            members.update({base.__name__: base for base in getattr(value, "__bases__", ())})
    elif isinstance(value, dict) and len(value) <= 100 and all(isinstance(key, str) for key in value):
        # A count of calls may sit beside a setting, and must not hide it.
        parts.append((name, False, repr(sorted(value)).encode()))
        members = value
    elif hasattr(value, "__dict__") and _is_users(_file_of(type(value))):
        members = {"class": type(value), **vars(value)}
    else:
        parts.append((name, False, _value_bytes(value)))
    if members and id(value) not in seen:
        seen.add(id(value))
        for key, member in list(members.items()):
            _describe(f"{name}.{key}", member, parts, seen)


def _file_of(value: ModuleType | type) -> str | None:
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    return "notebook" if getattr(module, "__name__", "") == "__main__" else getattr(module, "__file__", None)


def _is_users(file: str | None) -> bool:
    return file is not None and not file.startswith((*LIBRARY_FOLDERS, "<frozen")) and file != __file__


def _code_text(code: CodeType) -> str:
    """Leaves out line numbers, so that moving a function does not change it."""
    constants = [_code_text(part) if isinstance(part, CodeType) else _value_bytes(part) for part in code.co_consts]
    return repr((code.co_code, code.co_names, constants))


def _value_bytes(value: Any) -> bytes:
    if isinstance(value, set | frozenset):
        return repr(sorted(map(repr, value))).encode()
    if isinstance(value, str | int | float):
        return repr(value).encode()
    try:
        return pickle.dumps(value, protocol=5)
    except Exception:
        # What cannot be compared is taken to have changed, unless it is this very object.
        return object.__repr__(value).encode()
