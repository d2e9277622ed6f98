import numpy as np
import pytest

import turaco

torch = pytest.importorskip("torch", reason="PyTorch is optional; `.venv/bin/pip install torch` adds these tests")

POISONED = """fun (x in [-3, 3], w in [1, 2]) {
  if (x > 0) { y = sqrt(x); } else { y = 3 * x; }
  if (y > 1) { z = atan(w * y); } else { z = 5; }
  return y, z;
}"""


@pytest.mark.parametrize(
    "options", [{"learner": "kernel"}, {"learner": "mlp", "steps": 20}, {"learner": "paper", "steps": 50}]
)
@pytest.mark.parametrize("source", ["examples/option.t", POISONED], ids=["option", "poisoned"])
def test_values_and_gradients_are_the_models(source, options):
    program = turaco.load(source) if source.endswith(".t") else turaco.parse(source)
    model, rows = program.fit(60, **options), program.sample(100, seed=1).x
    x = torch.tensor(rows, requires_grad=True)
    y = model.to_torch()(x)
    np.testing.assert_allclose(y.detach(), model(rows), atol=1e-6, equal_nan=False)
    y.sum().backward()
    np.testing.assert_allclose(x.grad, model.gradient(rows).sum(1), atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("source", ["fun (x in [0, 1], w in [1, 2]) { return exp(x * w), x; }", POISONED])
def test_a_stand_in_keeps_its_values_and_gradients(source):
    program = turaco.parse(source)
    model, rows = program.fit(tolerance=1e-5), program.sample(500, seed=1).x
    rows = rows[model.flags(rows) == ""]
    x = torch.tensor(rows, requires_grad=True)
    y = model.to_torch()(x)
    np.testing.assert_allclose(y.detach(), model(rows), atol=1e-10, equal_nan=False)
    y.sum().backward()
    np.testing.assert_allclose(x.grad, model.gradient(rows).sum(1), atol=1e-7, equal_nan=False)


def test_a_flagged_row_is_nan_unless_a_guess_is_asked_for(model):
    module, x = model.to_torch(), torch.tensor([[[450, 0.001], [1000, 0.001]]])
    assert module.covered(x).tolist() == [[False, True]]
    assert module.flags(x).tolist() == [[1, 0]]
    assert module(x).isnan().tolist() == [[[True], [False]]]
    np.testing.assert_allclose(
        module(x, extrapolate=True)[0].detach(), model(x[0].numpy(), extrapolate=True), rtol=1e-6
    )


def test_fine_tuning_moves_the_surrogate_to_new_labels():
    module = (
        turaco.parse("fun (x) { return sin(2 * x) + abs(x); }").fit(60, learner="mlp", hidden=8, steps=30).to_torch()
    )
    x = torch.linspace(-1, 1, 50, dtype=torch.float64)[:, None]
    optimiser, losses = torch.optim.Adam(module.parameters(), lr=0.003), []
    for _ in range(150):
        optimiser.zero_grad()
        losses.append((module(x) - (torch.sin(2 * x) + x.abs() + 0.3)).square().mean())
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0] / 20
