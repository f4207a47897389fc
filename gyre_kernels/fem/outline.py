"""Where a mesh's boundary turns: true corners, and the facets that stand for a smooth curve."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.arrays import add_to_rows
from gyre_kernels.fem.basis import lagrange
from gyre_kernels.fem.mesh import Coordinates, Indices, Mesh

_STRAIGHT_RAD = 1e-6
_SHARPEST_FACET_RAD = np.radians(55)
_NEAR_END = -1 + 1e-4 * np.arange(3)


@dataclass(frozen=True, eq=False)
class Outline:
    """The boundary's sides, each with the vertex at its end."""

    sides: Indices
    following: Indices  # the next side, as a place in `sides`
    vertices: Indices
    ends: NDArray[np.complex128]  # x + iy
    chords: NDArray[np.complex128]  # from start to end
    turns_rad: NDArray[np.float64]  # to the left is positive, so negative is a re-entrant corner

    @property
    def preceding(self) -> Indices:
        return np.argsort(self.following)

    @property
    def facet_joints(self) -> NDArray[np.bool_]:
        """Gentle turns that come one after another."""
        gentle = (abs(self.turns_rad) > _STRAIGHT_RAD) & (abs(self.turns_rad) < _SHARPEST_FACET_RAD)
        return np.asarray(gentle & (gentle[self.following] | gentle[self.preceding]))


def outline(mesh: Mesh) -> Outline:
    sides = np.concatenate(list(mesh.boundaries.values()))
    cells, side = np.divmod(sides, 4)
    starts, ends = mesh.cells[cells, side], mesh.cells[cells, (side + 1) % 4]
    following = np.empty_like(sides)
    following[np.argsort(ends)] = np.argsort(starts)

    x, y = mesh.chart(np.concatenate([_NEAR_END, -_NEAR_END[::-1]]))[:, cells].real
    grid = x + 1j * y
    rims = np.stack([grid[:, 0], grid[:, :, -1], grid[:, -1, ::-1], grid[:, ::-1, 0]])
    rim = rims[side, np.arange(len(sides))]
    slope = lagrange(_NEAR_END, _NEAR_END[:1])[1][0]
    leaving, arriving = (rim[:, :3] - rim[:, :1]) @ slope, (rim[:, -1:] - rim[:, :2:-1]) @ slope
    turns = np.angle(leaving[following] / arriving)
    turns[abs(turns) > np.pi - 1e-3] = -np.pi  # the tip of a plate
    return Outline(sides, following, ends, rim[:, -1], rim[:, -1] - rim[:, 0], turns)


def rounded(mesh: Mesh, share: complex) -> Mesh:
    """The mesh with each facet bent by this share of what would make the boundary smooth."""
    rim = outline(mesh)
    lengths, joints = abs(rim.chords), rim.facet_joints
    curvatures = np.where(joints, rim.turns_rad, 0) / (lengths + lengths[rim.following])
    at_start, at_end = curvatures[rim.preceding], curvatures
    at_start, at_end = np.where(at_start, at_start, at_end), np.where(at_end, at_end, at_start)
    outward = lengths * np.stack([rim.chords.imag, -rim.chords.real])
    cells, side = np.divmod(rim.sides, 4)

    def chart(ticks: NDArray[np.float64]) -> Coordinates:
        s, t = np.meshgrid((1 + ticks) / 2, (1 + ticks) / 2)
        along, near = np.array([[s, t, 1 - s, 1 - t], [1 - t, s, t, 1 - s]])[:, side]
        angles = at_start[:, None, None] * (1 - along) + at_end[:, None, None] * along
        bulges = outward[..., None, None] * angles * along * (1 - along) * near
        positions = mesh.chart(ticks) + 0 * share
        add_to_rows(positions, cells, share * bulges)
        return positions

    return replace(mesh, chart=chart)
