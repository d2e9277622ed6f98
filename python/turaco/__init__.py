"""Faster stand-ins for numeric functions, and surrogates of costly ones.

>>> import turaco
>>> program = turaco.parse("fun (x in [0, 4]) { return min(x, 1) * 2; }")
>>> program.fit(budget=20).predict([[0.25], [3.0]]).round(3).tolist()
[[0.5], [2.0]]
"""

from turaco._turaco import __version__, set_threads
from turaco.errors import (
    DataError,
    DomainError,
    ExportError,
    ModelError,
    OptionsError,
    SimulatorError,
    SourceError,
    TrainingError,
    TuracoError,
)
from turaco.fitting import Accelerated, accelerate, fit, sample
from turaco.model import Model, load_model
from turaco.program import Program, Samples, from_function, load, parse
from turaco.result import Result

__all__ = [
    "Accelerated",
    "DataError",
    "DomainError",
    "ExportError",
    "Model",
    "ModelError",
    "OptionsError",
    "Program",
    "Result",
    "Samples",
    "SimulatorError",
    "SourceError",
    "TrainingError",
    "TuracoError",
    "__version__",
    "accelerate",
    "fit",
    "from_function",
    "load",
    "load_model",
    "parse",
    "sample",
    "set_threads",
]
