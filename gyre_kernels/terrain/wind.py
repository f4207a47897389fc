"""From heights on a grid to the speed ratio and the turning of wind from any direction."""

from dataclasses import dataclass

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.fem.basis import Table
from gyre_kernels.terrain.ground import Ground
from gyre_kernels.terrain.line import GROWTH, Line, widening
from gyre_kernels.terrain.potential import Potential, solve_potential
from gyre_kernels.terrain.shear import sheared

DEGREE = 3
REACH = 2.0  # from the map to the lid and to the open sides, in widths of the map


@dataclass(frozen=True)
class Response:
    """How the ground changes a wind of unit speed: u = U + change · U."""

    change: Table  # (component, approach, ...), along the grid's x and y
    ground: Ground

    def at(self, x_m: Table, y_m: Table) -> "Response":
        """From maps to points."""
        return Response(self.ground.sample(self.change, x_m, y_m), self.ground)

    def blowing_from(self, direction_deg: float) -> tuple[Table, Table]:
        """The speed ratio and the clockwise turning in degrees, for a direction from true north."""
        angle = np.radians(direction_deg + self.ground.north_deg)
        forward, right = np.array(
            [[-np.sin(angle), -np.cos(angle)], [-np.cos(angle), np.sin(angle)]]
        )
        factors = np.stack([np.outer(forward, forward), np.outer(right, forward)])
        gained, sideways = np.tensordot(factors.astype(self.change.dtype), self.change)
        # In a deep hollow the linear correction overshoots: air can come to rest, not turn back.
        ahead = np.maximum(1 + gained, 0)
        return np.hypot(ahead, sideways), np.degrees(np.arctan2(sideways, ahead))


@dataclass(frozen=True)
class Wind:
    ground: Ground
    potential: Potential

    @property
    def unknowns(self) -> int:
        return int(self.potential.amplitudes[0].size)

    @property
    def iterations(self) -> int:
        return self.potential.iterations

    def maps(self, height_m: float, roughness_m: float) -> Response:
        """At each cell, relative to the wind at the same height over flat ground."""
        driven, tilt = self.potential.perturbation(*self.ground.centres_m, height_m)
        change = sheared(driven, self.ground.cell_m, height_m, roughness_m) + tilt
        return Response(change.astype(np.float32), self.ground)


def solve_wind(
    ground: Ground, xp: Namespace = np, degree: int = DEGREE, reach: float = REACH
) -> Wind:
    """There are as many nodes across the map as it has cells."""
    rows, columns = ground.heights_m.shape
    reach_m = reach * ground.width_m

    def across(cells: int) -> Line:
        inside = np.linspace(0.5, cells - 0.5, -(-(cells - 1) // degree) + 1) * ground.cell_m
        outside = widening(GROWTH * (inside[1] - inside[0]), reach_m)[1:]
        return Line(
            np.concatenate([inside[0] - outside[::-1], inside, inside[-1] + outside]), degree
        )

    x, y, zeta = across(columns), across(rows), Line(widening(2 * ground.cell_m, reach_m), degree)
    return Wind(ground, solve_potential(x, y, zeta, ground.heights_on(x.nodes, y.nodes), xp))
