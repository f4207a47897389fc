"""Small elevation models of one known ridge, in any coordinate system."""

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.warp import transform

LATITUDE, LONGITUDE = 60.0, 11.0
LOCAL = f"+proj=tmerc +lat_0={LATITUDE} +lon_0={LONGITUDE} +datum=WGS84 +units=m"


def ridge_m(east, north):
    """Its crest runs true north."""
    return 300 + 60 * np.exp(-((east / 350) ** 2) - (north / 800) ** 2)


def write(path, heights, grid=None, crs="EPSG:32632", driver="GTiff", **profile):
    grid = grid or Affine(50, 0, 500_000, 0, -50, 5_000_000)
    layout = {"crs": crs, "transform": grid, "dtype": heights.dtype, **profile}
    with rasterio.open(path, "w", driver, *heights.shape[::-1], 1, **layout) as file:
        file.write(heights, 1)
    return path


def write_ridge(path, crs, cells, count=61, unit_m=1.0, **profile):
    """`cells` is the size and the turn of a cell, in the system's own units."""
    (x,), (y,) = transform("EPSG:4326", crs, [LONGITUDE], [LATITUDE])
    grid = Affine.translation(x, y) @ cells @ Affine.translation(-count / 2, -count / 2)
    row, column = np.indices((count, count)).reshape(2, -1) + 0.5
    east, north = np.array(transform(crs, LOCAL, *grid @ (column, row)))
    heights = (ridge_m(east, north) / unit_m).reshape(count, count).astype("float32")
    return write(path, heights, grid, crs, **profile)
