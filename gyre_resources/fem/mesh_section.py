"""The `mesh` section of a case file."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gyre_resources.core.documents import Model
from gyre_resources.fem.formulas import Names, Pair, Value

SHAPES = ("rectangle", "channel_with_cylinder", "step", "annulus", "aerofoil")

Count = Annotated[int, Field(ge=1, le=100_000)]
Grading = Annotated[float, Field(ge=1e-3, le=1e5)]
ForBothAxes = BeforeValidator(lambda v: v if isinstance(v, list | tuple) else (v, v), Any)


def the_one_of(model: Model, *keys: str) -> str:
    given = [key for key in keys if getattr(model, key) is not None]
    if len(given) != 1:
        problem = f"{' and '.join(given)} exclude each other" if given else "a key is missing"
        raise ValueError(f"{problem}\nGive exactly one of: {', '.join(keys)}.")
    return given[0]


class NacaSection(Model):
    """In fractions of the chord."""

    camber: Value = 0.0
    camber_at: Value = 0.4
    thickness: Value


def _from_digits(value: Any) -> Any:
    if not isinstance(value, str | int):
        return value
    digits = re.fullmatch(r"(?:naca)?[ -]*(\d)(\d)(\d\d)", str(value).lower().zfill(4))
    if not digits:
        raise ValueError(f"{value} is not a four-digit NACA section\nWrite it like 0012 or 2412.")
    camber, at, thickness = map(int, digits.groups())
    return {"camber": camber / 100, "camber_at": at / 10, "thickness": thickness / 100}


Naca = Annotated[NacaSection, BeforeValidator(_from_digits, str | int | NacaSection)]


class Rectangle(Model):
    x: Pair = (0.0, 1.0)
    y: Pair = (0.0, 1.0)
    cells: Annotated[tuple[Count, Count], ForBothAxes] | None = None
    grading: Annotated[tuple[Grading, Grading], ForBothAxes] = (6.0, 6.0)


class ChannelWithCylinder(Model):
    length: Value = 2.2
    height: Value = 0.41
    center: Pair = (0.2, 0.2)
    radius: Value = 0.05


class BackwardStep(Model):
    height: Value = 0.5
    inlet_height: Value = 0.5
    inlet_length: Value = 2.0
    length: Value = 15.0


class Annulus(Model):
    radii: Pair = (1.0, 2.0)
    center: Pair = (0.0, 0.0)
    offset: Pair = (0.0, 0.0)


class Aerofoil(Model):
    naca: Naca | None = None
    file: str | None = None
    chord: Value = 1.0
    angle: Value = 0.0
    farfield: Value = 15.0
    wake: Value = 20.0

    @model_validator(mode="after")
    def _has_one_section(self) -> Self:
        the_one_of(self, "naca", "file")
        return self


class Circle(Model):
    center: Pair
    radius: Value


class NacaCurve(Model):
    section: Naca
    chord: Value = 1.0
    leading_edge: Pair = (0.0, 0.0)
    angle: Value = 0.0


class Spline(Model):
    """Through the points, those of the file or, with neither, the boundary's own vertices."""

    points: Annotated[tuple[Pair, ...], Field(min_length=2)] | None = None
    file: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.points:
            the_one_of(self, "points", "file")
        return self


def _section_alone(value: Any) -> Any:
    return {"section": value} if isinstance(value, str | int) else value


class Curve(Model):
    circle: Circle | None = None
    naca: Annotated[NacaCurve, BeforeValidator(_section_alone, str | int | NacaCurve)] | None = None
    spline: Spline | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        the_one_of(self, "circle", "naca", "spline")
        return self


def _plain_spline(value: Any) -> Any:
    return {"spline": {}} if value == "spline" else value


class Move(Model):
    shift: Pair = (0.0, 0.0)
    rotate: Value = 0.0
    scale: Value = 1.0
    about: Pair | None = None  # by default the middle of the boundary's bounding box


class MeshSection(Model):
    file: str | None = None
    rectangle: Rectangle | None = None
    channel_with_cylinder: ChannelWithCylinder | None = None
    step: BackwardStep | None = None
    annulus: Annulus | None = None
    aerofoil: Aerofoil | None = None
    refine: Count = 1
    boundaries: dict[str, str | Names] = Field(default_factory=dict)
    curves: dict[
        str, Annotated[Curve, BeforeValidator(_plain_spline, Literal["spline"] | Curve)]
    ] = Field(default_factory=dict)
    move: dict[str, Move] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _in_full(cls, written: Any) -> Any:
        """A name alone is a shape or a file, and a shape with nothing after it has its defaults."""
        if isinstance(written, str):
            return {written: {}} if written in SHAPES else {"file": written}
        if isinstance(written, dict):
            return {key: {} if key in SHAPES and v is None else v for key, v in written.items()}
        return written

    @property
    def source(self) -> str:
        return the_one_of(self, "file", *SHAPES)

    @property
    def files(self) -> dict[str, tuple[str, tuple[str, ...]]]:
        """Every file that it names: role -> (path as written, the keys that it stands under)."""
        named = {
            "mesh": (self.file, ("file",)),
            "aerofoil": (self.aerofoil and self.aerofoil.file, ("aerofoil", "file")),
            **{
                f"spline {name}": (curve.spline.file, ("curves", name, "spline", "file"))
                for name, curve in self.curves.items()
                if curve.spline
            },
        }
        return {role: (path, keys) for role, (path, keys) in named.items() if isinstance(path, str)}

    @model_validator(mode="after")
    def _options_suit_the_source(self) -> Self:
        if self.source == "file" and self.refine > 1:
            raise ValueError("refine is for built-in shapes\nRaise the degree, or mesh it finer.")
        if self.source != "file" and self.curves:
            raise ValueError("curves are for mesh files\nRemove them: a built-in shape is exact.")
        return self
