"""Cells of an elevation model that hold a number and no height."""

from functools import reduce

import numpy as np

from gyre_kernels.fem.basis import Table

STAND_INS = (-999, -9999, -99999, -999999, -32767, -32768, 9999, 32767, 65535)
LEAST_DROP_M = 5.0
STEPS_SAMPLED = 2_000_000


def stand_ins(values: Table) -> Table:
    """The customary numbers for "no data", which a file need not have declared."""
    return np.asarray(np.isin(values, STAND_INS) | (np.abs(values) > 1e6))


def false_zeros(heights_m: Table) -> Table:
    """Patches of zeros that are holes and not sea. Known gaps are NaN.

    Somewhere the land comes down to a sea. A hole has a sheer drop on every side: twice as high as
    nearly any step between two cells of real ground.
    """
    zero: Table = heights_m == 0
    if not zero.any():
        return zero
    land = np.where(zero, np.nan, heights_m)
    every = 1 + land.size // STEPS_SAMPLED
    steps = np.concatenate([np.abs(np.diff(lines[::every])).ravel() for lines in (land, land.T)])
    steps = steps[~np.isnan(steps)]
    sheer_m = max(LEAST_DROP_M, 2 * float(np.quantile(steps, 0.99)) if steps.size else np.inf)
    padded = np.pad(np.abs(land), 1, constant_values=np.nan)
    rim = reduce(
        np.fmin, [padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]]
    )
    drops, shores = zero & (rim > sheer_m), zero & (rim <= sheer_m)
    if not drops.any():
        return np.zeros_like(zero)

    from scipy.ndimage import label  # slow to import, and seldom needed

    patch, _ = label(zero)
    return np.isin(patch, np.setdiff1d(patch[drops], patch[shores]))
