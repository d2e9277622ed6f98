"""Runs a model's exported graph of ONNX operators in PyTorch, so that none of the model's maths is written here."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from turaco.errors import DataError

ELEMENT_TYPES = {1: torch.float32, 7: torch.int64, 9: torch.bool, 11: torch.float64}

ARITHMETIC: dict[str, Callable[..., Tensor]] = {
    name: getattr(torch, name.lower())
    for name in (
        *("Abs", "Neg", "Add", "Sub", "Mul", "Div", "Pow", "Exp", "Log", "Sqrt", "Floor", "Relu"),
        *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh"),
    )
}

OTHERS: dict[str, Callable[..., Tensor]] = {
    "And": torch.logical_and,
    "Cast": lambda x, to: x.to(ELEMENT_TYPES[to]),
    "Clip": torch.clamp,
    "Compress": lambda x, mask, axis: x.index_select(axis, mask.nonzero()[:, 0]),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Equal": torch.eq,
    "Expand": lambda x, shape: x.expand(*shape.tolist()),
    "Gather": lambda x, index, axis: x.index_select(axis, index),
    "Gemm": lambda x, weights, biases=0: x @ weights + biases,
    "Identity": lambda x: x,
    "Less": torch.lt,
    "LessOrEqual": torch.le,
    "NonZero": lambda mask: mask.nonzero().T,
    "Not": torch.logical_not,
    "Or": torch.logical_or,
    "ReduceSum": lambda x, axes: x.sum(axes.tolist(), keepdim=True),
    "ScatterND": lambda x, indices, updates: x.index_put((*indices.T,), updates),
    "Shape": lambda x, end: torch.tensor(x.shape[:end], device=x.device),
    "Slice": lambda x, start, end: x[int(start) : int(end)],
    "Squeeze": lambda x, axes: x.squeeze(axes.tolist()),
    "Transpose": lambda x: x.T,
    "Where": torch.where,
}


class Surrogate(torch.nn.Module):
    """Maps [..., inputs] to [..., outputs]. The networks' weights are its parameters; routing and scaling are fixed."""

    def __init__(self, inputs: Sequence[str], constants: Sequence[tuple[str, Any]], operations: Sequence[Any]) -> None:
        super().__init__()
        self.inputs, self.operations = tuple(inputs), operations
        self.attribute_of: dict[str, str] = {}
        for index, (name, values) in enumerate(constants):
            if name.startswith("network"):
                self.attribute_of[name] = name
                self.register_parameter(name, torch.nn.Parameter(torch.tensor(values)))
            else:
                self.attribute_of[name] = f"constant{index}"
                self.register_buffer(f"constant{index}", torch.tensor(values), persistent=False)

    def forward(self, x: Tensor, extrapolate: bool = False) -> Tensor:
        """A flagged row gives NaN, unless `extrapolate` asks for the surrogate's guess."""
        y, flags = self._run(x)
        return y if extrapolate else torch.where(flags[..., None] == 0, y, torch.nan)

    def covered(self, x: Tensor) -> Tensor:
        """Whether each row is free of flags."""
        return self.flags(x) == 0

    def flags(self, x: Tensor) -> Tensor:
        """Each row's flag, as the number that an export to C returns."""
        return self._run(x.detach())[1]

    def _run(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if x.shape[-1:] != (len(self.inputs),):
            raise DataError(
                f"a tensor of shape {tuple(x.shape)} does not have a column for each of: {', '.join(self.inputs)}"
            )
        values = {name: getattr(self, attribute) for name, attribute in self.attribute_of.items()}
        dtype = next(value.dtype for value in values.values() if value.is_floating_point())
        values["x"] = x.reshape(-1, len(self.inputs)).to(dtype)
        for operator, inputs, output, attributes in self.operations:
            operands = [values[name] for name in inputs]
            if operator in ARITHMETIC:
                values[output] = _contained(ARITHMETIC[operator], operands)
            else:
                values[output] = OTHERS[operator](*operands, **dict(attributes))
        return values["y"].reshape(*x.shape[:-1], values["y"].shape[1]), values["flag"].reshape(x.shape[:-1])


def _contained(function: Callable[..., Tensor], operands: list[Tensor]) -> Tensor:
    """Passes no gradient where the value is not finite, since an untaken branch would multiply its NaN by zero."""
    result = function(*operands)
    if not result.requires_grad or result.detach().sum().isfinite():
        return result
    finite = result.isfinite()
    return torch.where(finite, function(*(torch.where(finite, operand, 0.5) for operand in operands)), result.detach())
