"""The physics, stated once and pointwise. Density is 1.

    (u·∇)u + f k×u + r u - ∇·σ = F + b T,    σ = ν (∇u + ∇uᵀ) - p I
                            ∇·u = 0
                u·∇T - ∇·(κ ∇T) = Q

Each balance gives (source, flux x, flux y) of its weak form, ∫ source φ + flux·∇φ = 0. The terms
take arrays for the residual and dual numbers for the Jacobian, real or complex, on any device.
"""

from dataclasses import dataclass
from typing import Any

from gyre_kernels.fem.forms import Jets


@dataclass(frozen=True)
class Coefficients:
    """The physics' formulas at some points; None where a term is absent."""

    viscosity: Any
    inertia: bool
    force: Any = None
    coriolis: Any = None
    drag: Any = None
    diffusivity: Any = None
    buoyancy: Any = None
    heating: Any = None


def balances(c: Coefficients, advection: float, jets: Jets) -> Jets:
    """`advection` scales the nonlinear terms: continuation raises it from 0 to 1."""
    (u, u_x, u_y), (v, v_x, v_y), (p,) = jets["u"], jets["v"], jets["p"]
    wind_x, wind_y = (u, v) if advection == 1 else (advection * u, advection * v)

    source_x = source_y = 0.0
    if c.inertia:
        source_x, source_y = wind_x * u_x + wind_y * u_y, wind_x * v_x + wind_y * v_y
    if c.coriolis is not None:
        source_x, source_y = source_x - c.coriolis * v, source_y + c.coriolis * u
    if c.drag is not None:
        source_x, source_y = source_x + c.drag * u, source_y + c.drag * v
    if c.force is not None:
        source_x, source_y = source_x - c.force[0], source_y - c.force[1]

    heat = {}
    if c.diffusivity is not None:
        t, t_x, t_y = jets["T"]
        source = wind_x * t_x + wind_y * t_y
        if c.heating is not None:
            source = source - c.heating
        if c.buoyancy is not None:
            source_x, source_y = source_x - c.buoyancy[0] * t, source_y - c.buoyancy[1] * t
        heat["T"] = source, c.diffusivity * t_x, c.diffusivity * t_y

    shear = c.viscosity * (u_y + v_x)
    return {
        "u": (source_x, 2 * c.viscosity * u_x - p, shear),
        "v": (source_y, shear, 2 * c.viscosity * v_y - p),
        "p": (-(u_x + v_y),),
        **heat,
    }


def outflow(viscosity: Any, jets: Jets) -> Jets:
    """ν ∂u/∂n - p n = 0, which leaves the traction σn = ν ∇uᵀn = ν (-∂v/∂s, ∂u/∂s)."""
    (_, u_s), (_, v_s) = jets["u"], jets["v"]
    return {"u": (viscosity * v_s,), "v": (-viscosity * u_s,)}


def heated_wall(heat_flux: Any, jets: Jets) -> Jets:
    """κ ∂T/∂n = q"""
    return {"T": (-heat_flux,)}
