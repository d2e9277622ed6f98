"""Turaco as a scikit-learn regressor. This module needs scikit-learn 1.6 or later."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from turaco import _turaco
from turaco._arrays import Floats, PathLike, Table, as_matrix
from turaco._arrays import _column_labels as column_labels
from turaco.options import Learner, Strategy
from turaco.program import Program, load


class TuracoRegressor(RegressorMixin, BaseEstimator):
    """Learns from labelled rows, with a program for the branches and the shape.

    program: a `Program` or its file. It must see the inputs in its own units, so put no scaler before it. Without one,
        the function is taken to be smooth in all columns.
    budget: how many of the rows to use, by default all.
    extrapolate: whether a flagged row, such as one far from the training data, gets the surrogate's guess, as in other
        regressors, or NaN. `model_.flags` tells such rows.

    After `fit`, `model_` is the `turaco.Model`.
    """

    def __init__(
        self,
        program: Program | PathLike | None = None,
        *,
        budget: int | None = None,
        strategy: Strategy | None = None,
        learner: Learner = "auto",
        hidden: int | None = None,
        steps: int | None = None,
        max_cost: int | None = None,
        shape_only: bool = False,
        extrapolate: bool = True,
        seed: int = 0,
    ) -> None:
        self.program = program
        self.budget = budget
        self.strategy = strategy
        self.learner = learner
        self.hidden = hidden
        self.steps = steps
        self.max_cost = max_cost
        self.shape_only = shape_only
        self.extrapolate = extrapolate
        self.seed = seed

    def fit(self, X: Table, y: Table) -> "TuracoRegressor":
        if self.program is None:
            x, y = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=np.float64)
            program = _black_box(x.shape[1], 1 if y.ndim == 1 else y.shape[1])
        else:
            program = self.program if isinstance(self.program, Program) else load(self.program)
            x = as_matrix(X, program.inputs)
            validate_data(self, X, y, skip_check_array=True)
        options = {name: value for name, value in self.get_params().items() if name not in ("program", "extrapolate")}
        self.model_ = program.fit(data=(x, y), **options)
        self.mean_ = np.nanmean(self.model_.predict(x, extrapolate=True), axis=0)
        self.flat_ = np.ndim(y) == 1
        return self

    def predict(self, X: Table, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """With `return_std`, also the deviation of a new run, noise included: 1.96 of them reach the 95% interval."""
        check_is_fitted(self)
        x = (
            as_matrix(validate_data(self, X, reset=False), self.model_.inputs)
            if self.program is None
            else self._rows(X)
        )
        y = self.model_.predict(x, extrapolate=self.extrapolate)
        # Another path's formulas may have no value on a path that the training rows lacked.
        lacking = np.isnan(y) & ~np.isnan(x).any(axis=1, keepdims=True) & self.extrapolate
        y = np.where(lacking, self.mean_, y)
        shape = (len(x),) if self.flat_ else y.shape
        if not return_std:
            return y.reshape(shape)
        deviations = np.where(lacking, np.inf, self.model_._native.deviations(x, self.extrapolate))
        return y.reshape(shape), deviations.reshape(shape)

    def _rows(self, X: Table) -> Floats:
        """A table without names has the columns of the frame that was fitted, in that order."""
        names = getattr(self, "feature_names_in_", None)
        if names is not None and column_labels(X) is None:
            X = dict(zip(names, as_matrix(X, list(names)).T, strict=True))
        return as_matrix(X, self.model_.inputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _black_box(inputs: int, outputs: int) -> Program:
    names = [f"x[{column}]" for column in range(inputs)], [f"out{column}" for column in range(outputs)]
    return Program(_turaco.Program.black_box("table", *names))
