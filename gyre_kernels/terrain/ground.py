"""The ground, as heights on square cells: its slopes, and its values between cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gyre_kernels.fem.basis import Table

STEEP_SLOPE = 0.3  # beyond which the flow over a hill tends to separate
FADES_OVER = 0.25  # of the map's width: what lies beyond its edge is not known


@dataclass(frozen=True, eq=False)
class Ground:
    """x and y are in metres from the grid's lower left corner, and rows run up the y axis."""

    heights_m: Table  # (y, x), at the cells' centres
    cell_m: float
    north_deg: float = 0.0  # where true north points, clockwise from the y axis

    @property
    def centres_m(self) -> tuple[Table, Table]:
        """x and y."""
        rows, columns = self.heights_m.shape
        return (np.arange(columns) + 0.5) * self.cell_m, (np.arange(rows) + 0.5) * self.cell_m

    @property
    def width_m(self) -> float:
        return float(max(self.heights_m.shape) * self.cell_m)

    @cached_property
    def slopes(self) -> Table:
        return np.asarray(np.hypot(*np.gradient(self.heights_m, self.cell_m)))

    def heights_on(self, x_m: Table, y_m: Table) -> Table:
        """(y, x), above the plain at the mean height of the map's edge that it fades into."""
        heights, (inner_x, inner_y) = self.heights_m, self.centres_m
        plain = np.concatenate([heights[[0, -1]].ravel(), heights[:, [0, -1]].ravel()]).mean()
        along_y, along_x = self._weights(x_m, y_m)
        past_x, past_y = x_m - x_m.clip(*inner_x[[0, -1]]), y_m - y_m.clip(*inner_y[[0, -1]])
        fading = np.exp(-(past_x**2 + past_y[:, None] ** 2) / (FADES_OVER * self.width_m) ** 2)
        return np.asarray(along_y @ (heights - plain) @ along_x.T * fading)

    def sample(self, maps: Table, x_m: Table, y_m: Table) -> Table:
        """Maps (..., y, x) at some points, as (..., point)."""
        (rows, by_row), (columns, by_column) = self._stencils(x_m, y_m)
        patches = maps[..., rows[:, :, None], columns[:, None, :]]
        return np.asarray(np.einsum("...pij,pi,pj->...p", patches, by_row, by_column))

    def _weights(self, x_m: Table, y_m: Table) -> list[Table]:
        tables = []
        for count, (cells, weights) in zip(
            self.heights_m.shape, self._stencils(x_m, y_m), strict=True
        ):
            tables.append(np.zeros((len(cells), count)))
            np.add.at(tables[-1], (np.arange(len(cells))[:, None], cells), weights)
        return tables

    def _stencils(self, x_m: Table, y_m: Table) -> list[tuple[Table, Table]]:
        rows, columns = self.heights_m.shape
        return [_cubic(y_m / self.cell_m - 0.5, rows), _cubic(x_m / self.cell_m - 0.5, columns)]


def _cubic(position: Table, count: int) -> tuple[Table, Table]:
    """The four cells and weights of Catmull and Rom's interpolation, each as (point, 4)."""
    before, t = np.divmod(np.clip(position, 0, count - 1), 1)
    cells = np.clip(before.astype(int)[:, None] + np.arange(-1, 3), 0, count - 1)
    spline = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    return cells, t[:, None] ** np.arange(4) @ spline
