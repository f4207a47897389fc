"""The effect of a sheared approach, by the argument of Jackson and Hunt (1975).

A hill's pressure field is set by the potential flow at the height hₘ = L/√ln(L/z₀), where L is the
inverse wavenumber. The slower air beneath answers to that same pressure, so its relative change of
speed is the potential flow's times (U(hₘ)/U(z))². No constant here is fitted to measurements.
"""

import numpy as np

from gyre_kernels.fem.basis import Table

VON_KARMAN = 0.4


def log_profile(height_m: Table | float, roughness_m: float) -> Table:
    """The speed of neutral wind over flat ground, in units of u*/κ."""
    return np.asarray(np.log(height_m / roughness_m))


def gain(length_m: Table, height_m: float, roughness_m: float) -> Table:
    """The factor on a wave of the potential flow's perturbation. Above hₘ it is 1."""
    length_m = np.maximum(length_m, np.e * roughness_m)
    middle_m = length_m / np.sqrt(log_profile(length_m, roughness_m))
    # Within the inner layer friction takes over, and the relative change grows no further.
    felt_m = np.maximum(height_m, inner_layer_m(length_m, roughness_m))
    ratio = log_profile(np.maximum(middle_m, felt_m), roughness_m) / log_profile(
        felt_m, roughness_m
    )
    return np.asarray(ratio**2)


def inner_layer_m(length_m: Table, roughness_m: float) -> Table:
    """The l of l ln²(l/z₀) = 2κ²L (Jensen and others, 1984), by Newton's method in ln(l/z₀)."""
    target = np.log(2 * VON_KARMAN**2 * length_m / roughness_m)
    depth = np.ones_like(target)
    for _ in range(6):
        depth -= (depth + 2 * np.log(depth) - target) / (1 + 2 / depth)
    return np.asarray(roughness_m * np.exp(depth))


def sheared(perturbation: Table, cell_m: float, height_m: float, roughness_m: float) -> Table:
    """Applies the gain to each cosine wave of maps (..., y, x).

    Their mean is dropped: it comes from ground beyond the map, and belongs to the approaching wind.
    """
    (along_y, k_y), (along_x, k_x) = (_cosines(n, cell_m) for n in perturbation.shape[-2:])
    wavenumber = np.maximum(np.hypot(k_y[:, None], k_x), min(k_x[1], k_y[1]))
    spectrum = along_y @ perturbation @ along_x.T
    spectrum[..., 0, 0] = 0
    return np.asarray(
        along_y.T @ (spectrum * gain(1 / wavenumber, height_m, roughness_m)) @ along_x
    )


def _cosines(count: int, cell_m: float) -> tuple[Table, Table]:
    """The orthonormal cosine transform, as (wave, cell), and its wavenumbers."""
    angle = np.pi * np.arange(count) / count
    waves = np.cos(np.outer(angle, np.arange(count) + 0.5))
    return waves / np.linalg.norm(waves, axis=1, keepdims=True), angle / cell_m
