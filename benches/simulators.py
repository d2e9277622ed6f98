"""Simulators from public libraries, and one ODE, as functions from [rows, inputs] to [rows, outputs]."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np


@dataclass
class Case:
    name: str
    function: Callable[[np.ndarray], np.ndarray]
    domain: dict[str, tuple]  # (low, high), or (low, high, "log")

    def inputs(self, unit: np.ndarray) -> np.ndarray:
        """Maps rows of the unit cube to the domain."""
        columns = [
            low * (high / low) ** u if log else low + (high - low) * u
            for u, (low, high, *log) in zip(unit.T, self.domain.values(), strict=True)
        ]
        return np.column_stack(columns)


def by_row(function: Callable[..., object]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda rows: np.array([function(*map(float, row)) for row in rows], float).reshape(len(rows), -1)


def standard(name: str) -> Case:
    """A test function of the uncertainty-quantification literature, over its usual box."""
    import uqtestfuns

    function = getattr(uqtestfuns, name)()
    domain = {f"x{at}": (each.lower, each.upper) for at, each in enumerate(function.prob_input.marginals)}
    return Case(name, lambda rows: function(np.asarray(rows)).reshape(len(rows), -1), domain)


def fluid(output: str, name: str) -> Callable[[np.ndarray], np.ndarray]:
    from CoolProp.CoolProp import PropsSI

    return by_row(lambda kelvin, pascal: PropsSI(output, "T", kelvin, "P", pascal, name))


@cache
def gas(mechanism: str) -> Any:
    import cantera

    return cantera.Solution(mechanism)


def burnt(kelvin: float, pascal: float, richness: float, dilution: float) -> Any:
    methane = gas("gri30.yaml")
    methane.TP = kelvin, pascal
    methane.set_equivalence_ratio(richness, "CH4", {"O2": 1, "N2": 3.76, "CO2": dilution})
    methane.equilibrate("HP")
    return methane


def ignition(kelvin: float, pascal: float, richness: float) -> float:
    """Seconds until hydrogen and air have heated by 400 K."""
    import cantera

    hydrogen = gas("h2o2.yaml")
    hydrogen.TP = kelvin, pascal
    hydrogen.set_equivalence_ratio(richness, "H2", {"O2": 1, "N2": 3.76})
    reactor = cantera.IdealGasReactor(hydrogen, clone=False)
    network, times, heats = cantera.ReactorNet([reactor]), [0.0], [kelvin]
    while heats[-1] < kelvin + 400:
        times.append(network.step())
        heats.append(reactor.T)
    return float(np.interp(kelvin + 400, heats[-2:], times[-2:]))


def market(rate: float, dividend: float) -> Any:
    import QuantLib as ql

    today = ql.Settings.instance().evaluationDate = ql.Date(4, 1, 2027)
    curves = [
        ql.YieldTermStructureHandle(ql.FlatForward(today, each, ql.Actual365Fixed())) for each in (rate, dividend)
    ]
    return ql, today, *curves


def american(spot: float, volatility: float, rate: float, dividend: float) -> float:
    ql, today, rates, dividends = market(rate, dividend)
    surface = ql.BlackConstantVol(today, ql.NullCalendar(), volatility, ql.Actual365Fixed())
    quote = ql.QuoteHandle(ql.SimpleQuote(spot))
    process = ql.BlackScholesMertonProcess(quote, dividends, rates, ql.BlackVolTermStructureHandle(surface))
    option = ql.VanillaOption(ql.PlainVanillaPayoff(ql.Option.Put, 100), ql.AmericanExercise(today, today + 365))
    option.setPricingEngine(ql.QdFpAmericanEngine(process))
    return option.NPV()


def epidemic(rows: np.ndarray) -> np.ndarray:
    """The infected share on each of 100 days."""
    from scipy.integrate import odeint

    def course(contact: float, recovery: float, waning: float, seed: float) -> np.ndarray:
        def slope(state: np.ndarray, _: float) -> list[float]:
            s, i = state
            return [waning * (1 - s - i) - contact * s * i, contact * s * i - recovery * i]

        return odeint(slope, [1 - seed, seed], np.arange(101), rtol=1e-10, atol=1e-13)[1:, 1]

    return by_row(course)(rows)


FLAME: dict[str, tuple] = {
    "kelvin": (300, 800),
    "pascal": (1e5, 4e6, "log"),
    "richness": (0.5, 1.6),
    "dilution": (0, 1),
}


def tuned() -> list[Case]:
    """Those that the learner was developed on."""
    return [
        *map(standard, ["OTLCircuit", "Piston", "RobotArm", "Friedman10D", "Franke1"]),
        Case("water", fluid("D", "Water"), {"kelvin": (300, 620), "pascal": (1e4, 1.5e7, "log")}),
        Case("flame", by_row(lambda *row: burnt(*row).T), FLAME),
        Case("ignition", by_row(ignition), {"kelvin": (900, 1400), "pascal": (1e5, 3e6, "log"), "richness": (0.5, 2)}),
        Case(
            "american",
            by_row(american),
            {"spot": (60, 140), "volatility": (0.1, 0.6), "rate": (0.005, 0.1), "dividend": (0, 0.05)},
        ),
        Case(
            "epidemic",
            epidemic,
            {"contact": (0.25, 0.6), "recovery": (0.08, 0.2), "waning": (0, 0.02), "seed": (1e-4, 1e-2, "log")},
        ),
    ]


def solar_power(irradiance: float, celsius: float, series: float, shunt: float) -> float:
    """The greatest power of a module, by the single-diode equation."""
    from pvlib import pvsystem

    diode = pvsystem.calcparams_desoto(irradiance, celsius, 0.004, 1.6, 9.0, 2e-10, shunt, series)
    return float(pvsystem.singlediode(*diode)["p_mp"])


def two_phase_drop(flow: float, quality: float, diameter: float, angle: float) -> float:
    from fluids import Beggs_Brill

    return Beggs_Brill(flow, quality, 915, 2.67, 180e-6, 14e-6, 0.0487, 1e7, diameter, angle)


def luminosity_distance(redshift: float, matter: float, state: float, drift: float) -> float:
    from astropy.cosmology import Flatw0waCDM

    return Flatw0waCDM(H0=70, Om0=matter, w0=state, wa=drift).luminosity_distance(redshift).value


def nusselt(reynolds: float, prandtl: float, roughness: float) -> float:
    from ht import Nu_conv_internal

    return Nu_conv_internal(reynolds, prandtl, roughness)


def vapour_fraction(kelvin: float, pascal: float, propane: float) -> float:
    """Of propane and heptane."""
    from chemicals import Wilson_K_value, flash_wilson

    critical = [369.8, 540.2], [4.25e6, 2.74e6], [0.152, 0.349]
    ratios = [Wilson_K_value(kelvin, pascal, *each) for each in zip(*critical, strict=True)]
    if min(ratios) >= 1 or max(ratios) <= 1:
        return float(min(ratios) >= 1)
    return min(1, max(0, flash_wilson([propane, 1 - propane], *critical, T=kelvin, P=pascal)[2]))


def unseen() -> list[Case]:
    """Those that were chosen, and first run, after it was tuned."""
    solar = {"irradiance": (50, 1200), "celsius": (-10, 75), "series": (0.1, 1.5), "shunt": (30, 3000, "log")}
    pipe = {"flow": (0.05, 5, "log"), "quality": (0.01, 0.9), "diameter": (0.03, 0.15), "angle": (0, 60)}
    cosmos = {"redshift": (0.05, 3), "matter": (0.1, 0.5), "state": (-1.5, -0.5), "drift": (-1, 0.5)}
    tube = {"reynolds": (500, 1e5, "log"), "prandtl": (0.7, 50, "log"), "roughness": (1e-5, 1e-2, "log")}
    flash = {"kelvin": (280, 420), "pascal": (5e4, 2e6, "log"), "propane": (0.1, 0.9)}
    return [
        Case("pvlib", by_row(solar_power), solar),
        Case("fluids", by_row(two_phase_drop), pipe),
        Case("astropy", by_row(luminosity_distance), cosmos),
        Case("ht", by_row(nusselt), tube),
        Case("chemicals", by_row(vapour_fraction), flash),
    ]
