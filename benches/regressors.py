"""The peers for a black box: each learns from labels at Sobol points of the unit cube, and predicts at others."""

from collections.abc import Callable

import numpy as np

Learner = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def sklearn(smoothness: float) -> Learner:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern

    def learn(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
        kernel = ConstantKernel(1, (1e-3, 1e6)) * Matern(np.ones(x.shape[1]), (1e-2, 1e4), nu=smoothness)
        return GaussianProcessRegressor(kernel, alpha=1e-10, normalize_y=True).fit(x, y).predict(test)

    return learn


def egobox(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    from egobox import Gpx

    return np.ravel(Gpx.builder(seed=0).fit(x, np.ascontiguousarray(y)).predict(test))


def chaos(x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    """OpenTURNS: sparse polynomial chaos by least-angle regression over 500 candidate terms."""
    import openturns as ot

    ot.Log.Show(ot.Log.NONE)
    width = x.shape[1]
    order = ot.HyperbolicAnisotropicEnumerateFunction(width, 0.75)
    basis = ot.OrthogonalProductPolynomialFactory([ot.LegendreFactory()] * width, order)
    selection = ot.LeastSquaresMetaModelSelectionFactory(ot.LARS(), ot.CorrectedLeaveOneOut())
    cube = ot.JointDistribution([ot.Uniform(0, 1)] * width)
    fit = ot.FunctionalChaosAlgorithm(
        x, y[:, None], cube, ot.FixedStrategy(basis, 500), ot.LeastSquaresStrategy(selection)
    )
    fit.run()
    return np.ravel(fit.getResult().getMetaModel()(test))


def through_modes(learn: Learner, x: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Many outputs are learnt through their first twelve principal components."""
    mean, unit = y.mean(0), y.std(0) + 1e-300
    scaled = (y - mean) / unit
    _, sizes, modes = np.linalg.svd(scaled, full_matrices=False)
    modes = modes[:12][sizes[:12] > 1e-9 * sizes[0]]
    return mean + unit * (np.column_stack([learn(x, each, test) for each in modes @ scaled.T]) @ modes)


def peers() -> dict[str, Learner]:
    return {"sklearn": sklearn(np.inf), "sklearn-matern": sklearn(2.5), "egobox": egobox, "openturns": chaos}
