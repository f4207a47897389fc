"""Which sides a name stands for, and how overlapping groups divide a mesh's boundary."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.draft import Draft, Parameters
from gyre_kernels.fem.meshing.topology import ends, position


def resolve(draft: Draft, name: str) -> str:
    """The group that a name or number refers to."""
    found = name if name in draft.groups else draft.numbers.get(name, name)
    if found in draft.seams:
        raise InputError(
            f"{name!r} runs through the inside of the mesh, at {position(draft.seams[found])}",
            "Only the mesh's edge can be a boundary. Draw a thin wall as a slit or a hole.",
        )
    if found in draft.groups:
        return found
    if found in draft.numbers.values():
        raise InputError(
            f"the mesh names {found!r}, but does not say which sides belong to it",
            "Gmsh's SaveAll drops the groups from format 2.2. Save it as 4.1 or without SaveAll, "
            "or name the sides by a condition on x and y under mesh.boundaries.",
        )
    lowered = {known.lower(): known for known in draft.groups}
    close = difflib.get_close_matches(name.lower(), lowered, n=1)
    guess = f"Did you mean {lowered[close[0]]!r}? " if close else ""
    listed = ", ".join([*draft.groups][:30]) or "none"
    raise InputError(
        f"the mesh has no boundary {name!r}",
        f"{guess}It has: {listed}. Name others by a condition on x and y under mesh.boundaries.",
    )


def midpoints(draft: Draft, sides: Indices) -> Coordinates:
    """As drawn, and rounded so that `x == 0.41` finds the sides that were meant to be there."""
    points = draft.vertices[:, ends(draft.cells, sides)].mean(axis=1)
    digits = 10 - int(np.ceil(np.log10(np.ptp(draft.vertices, axis=1).max())))
    return np.asarray(points.round(digits))


def sides_where(
    draft: Draft, condition: Callable[[Parameters], Any], nominal: Parameters
) -> Indices:
    x, y = midpoints(draft, draft.outer)
    holds = np.broadcast_to(condition({**nominal, "x": x, "y": y}), x.shape)
    sides: Indices = draft.outer[holds != 0]
    return sides


def with_group(draft: Draft, name: str, sides: Indices) -> Draft:
    if not len(sides):
        remedy = f"Sides are picked by their midpoints, which span {extent(draft, draft.outer)}."
        raise InputError(f"no side of the boundary is left for {name!r}", remedy)
    seams = {other: point for other, point in draft.seams.items() if other != name}
    return replace(draft, groups={**draft.groups, name: sides}, seams=seams)


def extent(draft: Draft, sides: Indices) -> str:
    points = draft.vertices[:, ends(draft.cells, sides).ravel()]
    return f"{position(points.min(axis=1))} to {position(points.max(axis=1))}"


def unclaimed(draft: Draft, names: list[str]) -> Indices:
    return np.setdiff1d(draft.outer, np.concatenate([[-1], *(draft.groups[n] for n in names)]))


@dataclass(frozen=True, eq=False)
class Patch:
    """Sides that are in just the same groups."""

    sides: Indices
    groups: tuple[str, ...]  # the smallest first


def patches(draft: Draft, names: list[str]) -> dict[str, Patch]:
    """The boundary cut wherever one of these groups begins or ends, in the order of the names."""
    pieces: list[Patch] = [Patch(draft.outer, ())]
    for name in sorted(dict.fromkeys(names), key=lambda name: len(draft.groups[name])):
        inside = [np.isin(piece.sides, draft.groups[name]) for piece in pieces]
        pieces = [
            Patch(piece.sides[kept], groups)
            for piece, mask in zip(pieces, inside, strict=True)
            for kept, groups in [(mask, (*piece.groups, name)), (~mask, piece.groups)]
            if kept.any()
        ]
    pieces.sort(key=lambda piece: min(map(names.index, piece.groups), default=len(names)))
    return {" & ".join(piece.groups): piece for piece in pieces}


def require_covered(draft: Draft, names: list[str]) -> None:
    """Every side of the boundary must be in one of these groups."""
    bare = unclaimed(draft, names)
    if not len(bare):
        return
    inside = [name for name, sides in draft.groups.items() if np.isin(sides, bare).all()]
    if inside:
        listed = ", ".join(f"{n!r}, {extent(draft, draft.groups[n])}" for n in inside[:6])
        remedy = "Give each boundary one: no_slip, slip, outflow or a velocity."
        raise InputError(f"there is no condition on boundary {listed}", remedy)
    raise InputError(
        f"{len(bare)} sides of the boundary have no condition; they span {extent(draft, bare)}, "
        f"and one is at {position(midpoints(draft, bare)[:, 0])}",
        'Name them under mesh.boundaries, as in {inlet: "x == 0", walls: rest}, and give each '
        "name a condition.",
    )
