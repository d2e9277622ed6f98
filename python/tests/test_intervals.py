import math
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import turaco

OLD = Path(__file__).parents[2] / "crates/turaco-cli/tests/format-1/kernel.safetensors"


def test_a_stand_in_holds_its_function_and_a_flagged_row_is_exact(tmp_path):
    model = turaco.fit(lambda x: math.exp(x), domain={"x": (0, 1)}, tolerance=1e-4)
    x = np.append(np.linspace(0, 1, 200), 2)[:, None]
    low, high = model.interval(x, level=0.5)
    assert low.shape == high.shape == (201, 1)
    assert np.all((low[:-1] < np.exp(x[:-1])) & (np.exp(x[:-1]) < high[:-1]))
    deviation = math.sqrt((math.e**2 - 1) / 2 - (math.e - 1) ** 2)
    np.testing.assert_allclose((high - low)[:-1] / 2, 1e-4 * deviation, rtol=0.05)
    assert low[-1] == high[-1] == math.exp(2)
    assert [end.shape for end in model.interval(0.5)] == [(1,), (1,)]
    assert [end.shape for end in model.interval(x[:0])] == [(0, 1), (0, 1)]

    model.export("onnx", tmp_path / "model.onnx", interval=0.5)
    ends = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["low", "high"], {"x": x[:-1]})
    np.testing.assert_allclose(ends, [low[:-1], high[:-1]], rtol=1e-12)
    with pytest.raises(turaco.OptionsError, match="between 0 and 1"):
        model.interval(x, level=95)


def test_a_model_of_format_1_says_that_it_has_none():
    model = turaco.load_model(OLD)
    with pytest.raises(turaco.ModelError, match="has no intervals"):
        model.interval(np.zeros((1, len(model.inputs))))
