"""A case as users write it. Reading one needs no numerical library."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gyre_resources.core.documents import Model
from gyre_resources.core.names import suggest
from gyre_resources.fem.formulas import COORDINATES, Names, Pair, Value
from gyre_resources.fem.mesh_section import MeshSection, the_one_of

MIN_DEGREE, MAX_DEGREE = 2, 12
FLOWS = ("no_slip", "slip", "outflow")
QUANTITIES = {  # each with the key that goes with it
    "force": "direction",
    "torque": "about",
    "probe": "at",
    "mean": "over",
    "heat_flux": None,
    "flow_rate": None,
    "expression": None,
}

Degree = Annotated[int, Field(ge=MIN_DEGREE, le=MAX_DEGREE)]
Tolerance = Annotated[float, Field(gt=0, lt=1)]
FieldName = Literal["u", "v", "p", "T"]
Flow = Literal["no_slip", "slip", "outflow"]


class Heat(Model):
    diffusivity: Value
    buoyancy: Pair | None = None
    source: Value | None = None


class Physics(Model):
    viscosity: Value
    inertia: bool = True
    force: Pair | None = None
    coriolis: Value | None = None
    drag: Value | None = None
    heat: Heat | None = None


class Condition(Model):
    velocity: Flow | Pair
    temperature: Value | None = None
    heat_flux: Value | None = None

    @model_validator(mode="after")
    def _has_one_thermal_condition(self) -> Self:
        if self.temperature is not None:
            the_one_of(self, "temperature", "heat_flux")
        return self


def _in_full(value: Any) -> Any:
    written = value.get("velocity") if isinstance(value, dict) else value
    if isinstance(written, str) and written not in FLOWS:
        remedy = suggest(written, [*FLOWS, "{velocity: [u, v]}"])
        raise ValueError(f"'{written}' is not a boundary condition\n{remedy}")
    if isinstance(value, dict) and value.keys() & {"temperature", "heat_flux"}:
        return {"velocity": "no_slip", **value}
    return {"velocity": value} if isinstance(value, str) else value


class Output(Model):
    force: Names | None = None
    direction: Pair | None = None
    torque: Names | None = None
    about: Pair | None = None
    probe: FieldName | None = None
    at: Pair | None = None
    mean: FieldName | None = None
    over: Names | None = None  # by default the whole domain
    heat_flux: Names | None = None
    flow_rate: Names | None = None
    expression: Value | None = None
    scale: Value | None = None

    @property
    def quantity(self) -> str:
        return the_one_of(self, *QUANTITIES)

    @property
    def boundaries(self) -> tuple[str, ...]:
        return self.force or self.torque or self.heat_flux or self.flow_rate or self.over or ()

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        if getattr(self, self.quantity) == ():
            raise ValueError(f"{self.quantity} names no boundary\nName at least one.")
        for quantity, key in QUANTITIES.items():
            given = key and getattr(self, key) is not None
            if given and quantity != self.quantity:
                raise ValueError(f"'{key}' goes with {quantity}, not {self.quantity}\nRemove it.")
            if key and not given and quantity == self.quantity != "mean":
                raise ValueError(f"'{key}' is missing\nAdd {key}: [x, y].")
        return self


class Line(Model):
    start: Pair
    end: Pair
    points: Annotated[int, Field(ge=2, le=100_000)] = 101


class Solver(Model):
    tolerance: Annotated[float, Field(ge=1e-14, le=1e-3)] = 1e-10
    gradients: bool = False
    estimate: bool = False
    adapt: Tolerance | None = None


def _usable(name: str) -> str:
    if not name.isidentifier() or name in (*COORDINATES, "pi"):
        remedy = "Use letters, digits and _, and not x, y or pi."
        raise ValueError(f"'{name}' cannot be a parameter's name\n{remedy}")
    return name


class CaseFile(Model):
    description: str = ""
    mesh: MeshSection
    degree: Degree = 6
    parameters: dict[Annotated[str, AfterValidator(_usable)], Value] = Field(default_factory=dict)
    physics: Physics
    boundaries: dict[str, Annotated[Condition, BeforeValidator(_in_full, Flow | Condition)]]
    outputs: dict[str, Output] = Field(default_factory=dict)
    lines: dict[str, Line] = Field(default_factory=dict)
    stream_function: bool = False
    solver: Solver = Field(default_factory=Solver)
