"""The evidence that the terrain solver is right: an exact solution, and linear theory."""

from dataclasses import dataclass

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.fem.basis import Table, gauss
from gyre_kernels.terrain.ground import Ground
from gyre_kernels.terrain.line import Line
from gyre_kernels.terrain.potential import solve_potential
from gyre_kernels.terrain.shear import gain
from gyre_kernels.terrain.wind import DEGREE, solve_wind

COUNTS = (8, 12, 18)
RATE_SHORTFALL = 0.3
LINEAR_THEORY_WITHIN = 0.02


@dataclass(frozen=True)
class Verification:
    degree: int
    counts: tuple[int, ...]  # of cells a side
    errors: list[float]
    rate: float
    speed_up: float  # on a low hill
    linear_speed_up: float

    @property
    def passed(self) -> bool:
        linear = abs(self.speed_up / self.linear_speed_up - 1) < LINEAR_THEORY_WITHIN
        return linear and self.rate > self.degree - RATE_SHORTFALL

    @property
    def summary(self) -> str:
        return (
            f"the velocity converges at order {self.rate:.2f}, for {self.degree} in theory; "
            f"a low hill's speed-up is {self.speed_up / self.linear_speed_up:.1%} of theory's"
        )


def verify(xp: Namespace = np) -> Verification:
    errors = [exact_hill_error(DEGREE, count, xp) for count in COUNTS]
    rate = -float(np.polyfit(np.log(COUNTS), np.log(errors), 1)[0])
    return Verification(DEGREE, COUNTS, errors, rate, *low_hill(xp=xp))


def exact_hill_error(degree: int, count: int, xp: Namespace = np) -> float:
    """The velocity's root mean square error over a steep hill, with so many cells a side.

    The exact flow is that around a buried sphere, and the ground one of its stream surfaces.
    """
    radius, depth, height = 0.75, 1.0, 0.1

    def ground(x: Table, y: Table) -> Table:
        z = np.full((len(y), len(x)), depth)
        for _ in range(60):
            z = (
                z + depth / np.sqrt(1 - (radius / np.sqrt(x**2 + y[:, None] ** 2 + z**2)) ** 3)
            ) / 2
        return z

    x = y = np.linspace(-2, 2, 97)
    z = ground(x, y) + height
    squared = x**2 + y[:, None] ** 2 + z**2
    exact = radius**3 / 2 * np.stack([squared - 3 * x**2, -3 * x * y[:, None]]) / squared**2.5
    edges = 0.7 * np.sinh(np.sinh(np.linspace(-2.2, 2.2, count + 1)))  # out to 30 depths
    line, zeta = Line(edges, degree), Line(edges[count // 2 :], degree)
    potential = solve_potential(line, line, zeta, ground(line.nodes, line.nodes), xp, 1e-7)
    found = np.add(*potential.perturbation(x, y, height))[:, 0]
    return float(np.sqrt(np.mean((found - exact) ** 2)))


def low_hill(
    height_m: float = 10, roughness_m: float = 0.03, xp: Namespace = np
) -> tuple[float, float]:
    """The speed-up on the top of H/(1 + r²/a²)^(3/2): as solved, and by linear theory.

    The hill's transform is 2πHa² e^(−ka), so the theory gives ½Ha² ∫ gain k² e^(−k(a + z)) dk.
    """
    top_m, width_m, cell_m, cells = 1.0, 200.0, 30.0, 101
    offsets = (np.arange(cells) - cells // 2) * cell_m / width_m
    hill = Ground(top_m / (1 + np.add.outer(offsets**2, offsets**2)) ** 1.5, cell_m)
    ratio, _ = solve_wind(hill, xp).maps(height_m, roughness_m).blowing_from(240)
    points, weights = gauss(100)
    k, dk = (points + 1) * 10 / width_m, weights * 10 / width_m
    spectrum = top_m * width_m**2 / 2 * k**2 * np.exp(-k * (width_m + height_m))
    theory = dk @ (gain(1 / k, height_m, roughness_m) * spectrum)
    return float(ratio[cells // 2, cells // 2] - 1), float(theory)
