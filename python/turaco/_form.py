"""The form in which a function returns its numbers, so that a stand-in can return the same."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from turaco.errors import DataError


class Form:
    """Learnt from one result: a number, or a tuple, named tuple, list, dict or array of numbers."""

    def __init__(self, result: Any) -> None:
        self.keys: list[Any] | None = list(result) if isinstance(result, Mapping) else None
        self.shape = result.shape if isinstance(result, np.ndarray) and result.ndim else None
        self.is_scalar = self.keys is None and self.shape is None and not isinstance(result, tuple | list)
        self.kind = type(result)
        count = len(self.flatten(result))
        fields = self.keys or getattr(result, "_fields", None) or [f"out{index}" for index in range(count)]
        self.names = [str(field) for field in fields]

    def parts(self, result: Any) -> Sequence[Any]:
        """The outputs in order. For a call on arrays, each is an array."""
        if self.keys is not None:
            if result.keys() != set(self.keys):
                raise DataError(f"the function returned the keys {list(result)}, and before that {self.keys}")
            return [result[key] for key in self.keys]
        if self.shape is not None:
            return list(np.reshape(result, (-1, *np.shape(result)[len(self.shape) :])))
        return [result] if self.is_scalar else result

    def flatten(self, result: Any) -> list[float]:
        parts = [part[()] if isinstance(part, np.ndarray) else part for part in self.parts(result)]
        if not all(isinstance(part, numbers.Real | np.bool_) for part in parts):
            raise DataError(
                f"the function returned {result!r}, and not a real number or a tuple, list, dict or array of them"
            )
        return [float(part) for part in parts]

    def pack(self, parts: Sequence[Any]) -> Any:
        """The opposite of `parts`."""
        if self.keys is not None:
            return dict(zip(self.keys, parts, strict=True))
        if self.shape is not None:
            return np.reshape(parts, (*self.shape, *np.shape(parts[0])))
        if self.is_scalar:
            return parts[0]
        if issubclass(self.kind, list):
            return list(parts)
        return getattr(self.kind, "_make", tuple)(parts)

    def packer(self) -> Callable[[Any], Any]:
        """As `pack`, but `float` or `tuple` for the forms that the native side makes itself."""
        return float if self.is_scalar else tuple if self.kind is tuple else self.pack
