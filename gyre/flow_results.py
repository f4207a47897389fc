"""What the solver returns to Python. The attributes are the names in the commands' JSON."""

import csv
import io
import os
import shutil
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from gyre_assets.flow.stages import STAGES, answer
from gyre_kernels.core.errors import InputError
from gyre_resources.core.files import atomic_path, write_atomic
from gyre_resources.core.steps import Json, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike, NDArray

    from gyre_docs.charts.style import Theme
    from gyre_kernels.flow.solve import Flow

Location = str | os.PathLike[str]


class Record(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class FlowResult:
    kind: ClassVar[str]
    timings: dict[str, float]
    provenance: Json
    vtu: str  # in the store

    def __init__(self, stored: Result) -> None:
        self._stored = stored
        vars(self).update(answer(stored))
        if points := vars(self).get("points"):
            vars(self)["points"] = [*map(Record, points)]

    def to_json(self) -> Json:
        return answer(self._stored)

    def plot(self, path: Location | None = None, theme: "Theme" = "light") -> "Figure":
        """The chart that Dagster's UI shows. With a path it is saved too, as PNG, SVG or PDF."""
        from gyre_docs.charts.style import drawn

        draw = resolve_name(STAGES[self.kind].plot or "")
        return drawn(lambda: draw(self._stored.outcome, self._stored.folder), theme, path)

    def sample(self, points: "ArrayLike") -> "dict[str, NDArray[Any]]":
        """u, v, p (and T, psi) at points given as (…, x or y), with NaN outside the fluid.

        A sweep or an order study keeps the last flow that it solved.
        """
        import numpy as np

        places = np.asarray(points, dtype=float)
        if places.shape[-1:] != (2,):
            raise InputError(f"the points have shape {places.shape}", "Give a list of (x, y).")
        fields = self._flow.sample(places.reshape(-1, 2))
        return Record({name: values.reshape(places.shape[:-1]) for name, values in fields.items()})

    def to_vtu(self, path: Location) -> None:
        """Copy the flow out of the store, for ParaView."""
        with atomic_path(Path(path)) as draft:
            shutil.copyfile(self.vtu, draft)

    @cached_property
    def _flow(self) -> "Flow":
        from gyre_resources.flow.vtu import read_vtu

        return read_vtu(Path(self.vtu))[0]


class SolveResult(FlowResult):
    kind = "solve"
    outputs: dict[str, float]
    gradients: dict[str, dict[str, float]]  # output -> parameter -> derivative
    error_estimates: dict[str, float]  # exact minus computed
    estimate_quality: str | None  # the worst among the outputs
    estimate_details: dict[str, dict[str, str]]
    lines: dict[str, dict[str, list[float | None]]]
    stream_function: Json | None
    parameters: dict[str, float]
    degree: int
    cells: int
    unknowns: int

    @property
    def iterations(self) -> list[Json]:
        """The nonlinear solver's history."""
        return list(self._stored.outcome.stamps["iterations"])

    def __repr__(self) -> str:
        return f"SolveResult(outputs={self.outputs}, degree={self.degree})"


class _Table(FlowResult):
    points: list[Record]  # each with a status and, if it succeeded, all that a solve has
    failed: int

    def rows(self) -> list[Json]:
        """One flat row for each point, as a data frame takes them."""
        rows = [self._row(point) for point in self.points]
        columns = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
        return [columns | row for row in rows]

    def to_csv(self, path: Location) -> None:
        rows, text = self.rows(), io.StringIO()
        lines = [[*rows[0]], *([*row.values()] for row in rows)]
        csv.writer(text, lineterminator="\n").writerows(map(_as_text, line) for line in lines)
        write_atomic(Path(path), text.getvalue())

    def _row(self, point: Record) -> Json:
        slopes = point.get("gradients", {}).items()
        row = {name: point.parameters[name] for name in vars(self).get("varied", ())}
        row |= point.outputs
        row |= {f"{name}_error": error for name, error in point.get("errors", {}).items()}
        row |= {f"{k}_error_estimate": v for k, v in point.get("error_estimates", {}).items()}
        row |= {f"d{name}/d{by}": slope for name, each in slopes for by, slope in each.items()}
        for key in ("estimate_quality", "degree", "unknowns", "status", "error"):
            if point.get(key):
                row[f"solve_{key}" if key in row else key] = point[key]
        return row

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.points)} points, {self.failed} failed)"


class SweepResult(_Table):
    kind = "sweep"
    varied: list[str]


class OrderStudyResult(_Table):
    kind = "order_study"
    outputs: dict[str, float]  # at the highest degree that was solved
    degree: int


def _as_text(cell: Any) -> Any:
    """A spreadsheet must not take a user's name for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
