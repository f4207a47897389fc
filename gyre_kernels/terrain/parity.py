"""Whether a device gives the CPU's wind."""

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.terrain.ground import Ground
from gyre_kernels.terrain.wind import solve_wind

AGREEMENT = 3e-4  # in the speed ratio; either solve may stop an iteration sooner


def rough_hills(cells: int) -> Ground:
    """The same 6 km of hills at any resolution, with slopes of up to about 0.5."""
    random = np.random.default_rng(0)
    centres = (np.arange(cells) + 0.5) * 6000 / cells
    heights = np.zeros((cells, cells))
    for wavelength in np.geomspace(500, 6000, 24):
        heading, phase = random.uniform(0, 2 * np.pi, 2)
        distance = np.add.outer(np.sin(heading) * centres, np.cos(heading) * centres)
        heights += 0.008 * wavelength * np.sin(2 * np.pi * distance / wavelength + phase)
    return Ground(heights, 6000 / cells)


def disagreement(xp: Namespace, cells: int = 60) -> float:
    expected, found = (solve_wind(rough_hills(cells), on).maps(10, 0.03) for on in (np, xp))
    return float(np.abs(found.change - expected.change).max())
