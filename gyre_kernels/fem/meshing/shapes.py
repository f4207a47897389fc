"""The built-in shapes. Cell counts and grading come from a shape's nominal dimensions, so that
its topology holds still while the parameters vary, and from their ratios, so that units do not
matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, Protocol, Self

import numpy as np

from gyre_kernels.fem.meshing.blocks import (
    Block,
    Rail,
    backwards,
    box,
    clustered,
    edges_of,
    growing,
    require_cells,
    segment,
)
from gyre_kernels.fem.meshing.draft import require_positive
from gyre_kernels.fem.meshing.elements import Floats
from gyre_kernels.fem.meshing.paths import Path, Point, circle, placed

CHANNEL_SIDES = ("bottom walls", "outlet", "top walls", "inlet")


class Shape(Protocol):
    def blocks(self, nominal: Self) -> Sequence[Block]: ...


def _stretch(path: Path, start: float, end: float) -> Rail:
    return lambda s: path(start + s * (end - start))


@dataclass(frozen=True)
class Rectangle:
    x: Point
    y: Point
    cells: tuple[int, int] | None
    grading: tuple[float, float]

    def __post_init__(self) -> None:
        require_positive(width=self.x[1] - self.x[0], height=self.y[1] - self.y[0])

    def blocks(self, nominal: Self) -> list[Block]:
        sizes = np.ptp([nominal.x, nominal.y], axis=1)
        counts = self.cells or [2 * min(int(4.5 * (s / sizes.min()) ** 0.51), 32) for s in sizes]
        require_cells(counts[0] * counts[1])
        along, across = map(clustered, counts, self.grading)
        return [box(self.x, self.y, along, across, ("bottom", "right", "top", "left"))]


@dataclass(frozen=True)
class ChannelWithCylinder:
    """A ring of cells from the cylinder to a frame, and rectangles from the frame to the walls."""

    length: Any
    height: Any
    center: Point
    radius: Any

    def __post_init__(self) -> None:
        names = [f"the_gap_between_cylinder_and_{s}" for s in ("inlet", "outlet", "bottom", "top")]
        require_positive(radius=self.radius, **dict(zip(names, self.gaps.ravel(), strict=True)))

    @property
    def gaps(self) -> Any:
        """(x or y, below or above)"""
        x, y = self.center
        return np.array([[x, self.length - x], [y, self.height - y]]) - self.radius

    def blocks(self, nominal: Self) -> list[Block]:
        radii = nominal.gaps / nominal.radius
        share = np.where(radii < 5.5, 1.0, 3 / radii)  # of each gap, inside the frame
        frame = np.array(self.center)[:, None] + [-1, 1] * (self.radius + share * self.gaps)
        around = np.linspace(0, 1, 5)

        def strips(axis: int, extent: Any) -> dict[int, tuple[Point, Floats]]:
            (low, high), found = frame[axis], {0: (tuple(frame[axis]), around)}
            if share[axis, 0] < 1:
                found[-1] = (0.0, low), backwards(growing(2.5 / (radii[axis, 0] - 3), 1.6))
            if share[axis, 1] < 1:
                found[1] = (high, extent), growing(2.5 / (radii[axis, 1] - 3), (1.35, 1.6)[axis])
            return found

        columns, rows = strips(0, self.length), strips(1, self.height)
        blocks = [
            box(columns[i][0], rows[j][0], columns[i][1], rows[j][1], CHANNEL_SIDES)
            for i, j in product(columns, rows)
            if i or j
        ]
        (west, east), (south, north) = frame
        corners = [(east, south), (west, south), (west, north), (east, north), (east, south)]
        rim, outward = circle(self.center, self.radius), edges_of(1.8 ** np.arange(4.0))
        for k, (start, end) in enumerate(pairwise(corners)):
            quarter = _stretch(rim, -0.25 - k / 2, -0.75 - k / 2)
            names = ("cylinder", "", CHANNEL_SIDES[-k], "")
            blocks.append(Block(quarter, segment(start, end), around, outward, names))
        return blocks


@dataclass(frozen=True)
class BackwardStep:
    """The step's edge is the origin, and cells shrink towards it, where the flow is singular."""

    height: Any
    inlet_height: Any
    inlet_length: Any
    length: Any

    def __post_init__(self) -> None:
        require_positive(height=self.height, inlet_height=self.inlet_height, length=self.length)

    def blocks(self, nominal: Self) -> list[Block]:
        finest = min(nominal.height, nominal.inlet_height) / 40
        depth = nominal.height + nominal.inlet_height

        def from_edge(extent: float, largest: float) -> Floats:
            return growing(finest / extent, 3.0, largest / extent)

        x, along = (0.0, self.length), from_edge(nominal.length, 0.6 * depth)
        above = (0.0, self.inlet_height), from_edge(nominal.inlet_height, nominal.inlet_height / 3)
        below = backwards(from_edge(nominal.height, nominal.height / 3))
        blocks = [
            box(x, above[0], along, above[1], CHANNEL_SIDES),
            box(x, (-self.height, 0.0), along, below, (*CHANNEL_SIDES[:3], "step walls")),
        ]
        if nominal.inlet_length != 0 or self.inlet_length != 0:
            for length in (nominal.inlet_length, self.inlet_length):
                require_positive(inlet_length=length)
            before = backwards(from_edge(nominal.inlet_length, depth))
            names = ("step walls", *CHANNEL_SIDES[1:])
            blocks.append(box((-self.inlet_length, 0.0), above[0], before, above[1], names))
        return blocks


@dataclass(frozen=True)
class Annulus:
    radii: Point
    center: Point
    offset: Point  # of the inner circle

    def __post_init__(self) -> None:
        gap = (self.radii[1] - self.radii[0]).real - np.hypot(*np.real(self.offset))
        require_positive(the_gap_between_the_circles=gap)

    def blocks(self, nominal: Self) -> list[Block]:
        inner = circle(tuple(np.add(self.center, self.offset)), self.radii[0])
        outer = circle(self.center, self.radii[1])
        ratio = nominal.radii[1] / nominal.radii[0]
        count = max(4, int(np.log(ratio) / np.log(1.45)) + 1)
        outward = edges_of(np.diff(ratio ** clustered(count, 2.0)))
        rails = _stretch(inner, 1, -1), _stretch(outer, 1, -1)
        return [Block(*rails, np.linspace(0, 1, 17), outward, ("inner", "", "outer", ""))]


@dataclass(frozen=True)
class Aerofoil:
    """A C-grid: a half circle about the trailing edge, and two blocks along the wake."""

    section: Path
    chord: Any
    angle: Any
    farfield: Any  # in chords, like the wake
    wake: Any

    def __post_init__(self) -> None:
        require_positive(farfield_beyond_two_chords=self.farfield - 1.999, wake=self.wake)

    def blocks(self, nominal: Self) -> list[Block]:
        surface = placed(self.section, self.chord, (0.0, 0.0), self.angle)
        radius, end = self.farfield * self.chord, (1 + self.wake) * self.chord
        far = circle((self.chord, 0.0), radius)

        def front(s: Floats) -> Any:
            """Fans out as fast as the surface's normal does."""
            return far(1 - np.arctan(3 * (2 * s - 1)) / np.arctan(3) / 2)

        face = np.array([0, 0.08, 0.18, 0.32, 0.48, 0.64, 0.79, 0.91, 0.972, 0.994, 1])
        around = np.append(1 - face[:0:-1], 1 + face) / 2
        outward, downstream = (
            growing(0.012 / nominal.farfield, 2.2),
            growing(0.012 / nominal.wake, 2),
        )
        cut = segment(tuple(surface(np.array(1.0))), (end, 0.0))
        top, bottom = (segment((self.chord, y), (end, y)) for y in (radius, -radius))
        return [
            Block(
                _stretch(surface, -1, 1), front, around, outward, ("aerofoil", "", "farfield", "")
            ),
            Block(cut, top, downstream, outward, ("", "outlet", "farfield", "")),
            Block(bottom, cut, downstream, backwards(outward), ("farfield", "outlet", "", "")),
        ]
