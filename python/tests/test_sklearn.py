import pickle
import re

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import turaco
from turaco.sklearn import TuracoRegressor

FOLDS = KFold(3, shuffle=True, random_state=0)


def test_cross_validation_with_a_program(pipe):
    x, y = pipe.sample(120, strategy="uniform")
    frame = pd.DataFrame({"roughness": x[:, 1], "reynolds": x[:, 0]})
    assert cross_val_score(TuracoRegressor(pipe), frame, y[:, 0], cv=FOLDS, error_score="raise").min() > 0.999
    search = GridSearchCV(
        make_pipeline(TuracoRegressor("examples/pipe.t", shape_only=True)),
        {"turacoregressor__budget": [9, None]},
        cv=FOLDS,
    )
    assert search.fit(x, y[:, 0]).best_params_ == {"turacoregressor__budget": None}


def test_a_pipeline_without_a_program():
    x = np.random.default_rng(0).uniform(100, 200, (150, 2))
    y = np.column_stack([np.sin(x[:, 0] / 30) * x[:, 1], x[:, 0] - x[:, 1]])
    pipeline = make_pipeline(StandardScaler(), TuracoRegressor()).fit(x[:100], y[:100])
    assert pipeline.score(x[100:], y[100:]) > 0.999
    assert np.array_equal(pickle.loads(pickle.dumps(pipeline)).predict(x), pipeline.predict(x))
    assert pipeline.fit(x, y[:, 0]).predict(x).shape == (150,)


def test_a_table_without_a_program_is_a_black_box():
    x = np.random.default_rng(0).uniform(0, 1, (40, 2))
    model = TuracoRegressor().fit(x, np.exp(x[:, 0]) * x[:, 1]).model_
    assert (list(model.inputs), list(model.outputs)) == (["x[0]", "x[1]"], ["out0"])
    # A model's file names each operation of its program, which here would have to be made up.
    assert not re.search(rb"\bsin\b", pickle.dumps(model))


def test_an_array_has_the_columns_of_the_frame_that_was_fitted(pipe):
    x, y = pipe.sample(60, strategy="uniform")
    frame = pd.DataFrame({"roughness": x[:, 1], "unused": 1.0, "reynolds": x[:, 0]})
    regressor = TuracoRegressor(pipe).fit(frame, y[:, 0])
    assert regressor.score(frame.to_numpy(), y[:, 0]) > 0.999
    assert np.array_equal(regressor.predict(frame[["reynolds", "roughness"]]), regressor.predict(frame.to_numpy()))


def test_a_fold_that_lacks_a_path_still_gets_numbers():
    program = turaco.parse("fun (x in [-1, 1]) { if (x > 0) { y = sqrt(x); } else { y = x * x; } return y; }")
    x = np.linspace(-1, 1, 40)[:, None]
    y = np.where(x > 0, np.sqrt(abs(x)), x * x)[:, 0]
    assert np.isfinite(cross_val_score(TuracoRegressor(program), x, y, cv=KFold(2), error_score="raise")).all()
    assert np.isnan(TuracoRegressor(program, extrapolate=False).fit(x[20:], y[20:]).predict(x[:20])).all()
