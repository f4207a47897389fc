"""Reading back the GeoTIFFs that a sweep wrote."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.warp import transform

from gyre_kernels.fem.basis import Table
from gyre_kernels.terrain.ground import Ground


def read_band(path: Path, index: int = 0) -> Table:
    """With rows that run up the y axis, as the ground's do."""
    with rasterio.open(path) as file:
        return np.asarray(file.read(index + 1)[::-1])


def sample_map(path: Path, crs: str | None, points: Table) -> Table:
    """(band, point), for points (x or y, point) in that coordinate system."""
    with rasterio.open(path) as file:
        bands = file.read()
        x, y = ~file.transform @ tuple(
            np.array(transform(crs, file.crs, *points)) if crs else points
        )
        inside = (x >= 0) & (x <= file.width) & (y >= 0) & (y <= file.height)
    values = np.full((len(bands), len(x)), np.nan)
    values[:, inside] = Ground(bands[0], cell_m=1).sample(bands, x[inside], y[inside])
    return values
