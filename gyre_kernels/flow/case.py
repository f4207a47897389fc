"""A flow problem as the solver takes it, with everything a function of the parameters.

Gradients pass complex parameter values through these functions, so each must be analytic in them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gyre_kernels.fem.mesh import Mesh

Parameters = Mapping[str, Any]
Formula = Callable[[Mapping[str, Any]], Any]  # of the parameters and, for a field, of x and y
Pair = tuple[Formula, Formula]
FieldName = Literal["u", "v", "p", "T"]

DEGREES = range(2, 13)


@dataclass(frozen=True)
class Heat:
    diffusivity: Formula
    buoyancy: Pair | None = None  # force per unit of temperature
    source: Formula | None = None


@dataclass(frozen=True)
class Physics:
    viscosity: Formula
    inertia: bool = True
    force: Pair | None = None
    coriolis: Formula | None = None
    drag: Formula | None = None
    heat: Heat | None = None


@dataclass(frozen=True)
class Condition:
    """What holds on a boundary. With neither temperature nor heat flux it is insulated."""

    flow: Pair | Literal["no_slip", "slip", "outflow"]
    temperature: Formula | None = None
    heat_flux: Formula | None = None  # into the fluid


@dataclass(frozen=True)
class Force:
    """Of the fluid on the boundaries, dotted with the direction as given."""

    on: tuple[str, ...]
    direction: Pair


@dataclass(frozen=True)
class Torque:
    """Of the fluid on the boundaries, anticlockwise."""

    on: tuple[str, ...]
    about: Pair


@dataclass(frozen=True)
class HeatFlux:
    """Conducted into the fluid."""

    through: tuple[str, ...]


@dataclass(frozen=True)
class FlowRate:
    """Out of the domain."""

    through: tuple[str, ...]


@dataclass(frozen=True)
class Mean:
    of: FieldName
    over: tuple[str, ...]  # boundaries, or none for the whole domain


@dataclass(frozen=True)
class Probe:
    of: FieldName
    at: Pair


@dataclass(frozen=True)
class Derived:
    formula: Formula  # of the parameters and the outputs listed before this one


@dataclass(frozen=True)
class Output:
    quantity: Force | Torque | HeatFlux | FlowRate | Mean | Probe | Derived
    scale: Formula | None = None


@dataclass(frozen=True)
class Case:
    mesh: Callable[[Parameters], Mesh]  # the same cells and boundaries for nearby parameters
    degree: int
    physics: Physics
    conditions: Mapping[str, Condition]  # one for each of the mesh's boundaries
    parameters: Mapping[str, float] = field(default_factory=dict)
    outputs: Mapping[str, Output] = field(default_factory=dict)
    tolerance: float = 1e-10  # of the last correction, relative to each field's size
