"""The solver from Python. Each call runs in this process, and shares the project's cache."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from gyre.flow_results import FlowResult, OrderStudyResult, SolveResult, SweepResult
from gyre_assets.flow.stages import STAGES
from gyre_assets.flow.steps import flow_step
from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Document
from gyre_resources.core.project import Project
from gyre_resources.engine.executor import run_steps, silent
from gyre_resources.engine.isolation import Progress

Location = str | os.PathLike[str]
Case = Location | Mapping[str, Any]
Found = TypeVar("Found", bound=FlowResult)


def solve(case: Case, **options: Any) -> SolveResult:
    """Solve a case, given as a path, a name under `cases/` or a dict.

    set:        {parameter: value}
    degree:     2 to 12, in place of the case's
    gradients:  True for those of every output by every parameter
    estimate:   True for each output's error
    adapt:      a relative tolerance, to find the lowest degree that meets it
    device:     "auto", "cpu" or "gpu"
    start:      an earlier result on the same cells, to begin from
    force:      True to solve even if the result is stored
    project:    the folder whose cache to use
    progress:   a function that is given a line now and then, such as `print`

    Raises InputError if the case or an option is wrong, and RunError if no flow is found.
    """
    return _run(SolveResult, case, **options)


def sweep(case: Case, vary: Mapping[str, str | Iterable[float]], **options: Any) -> SweepResult:
    """Solve at each of a parameter's values, or "START:STOP:COUNT". Several make a grid.

    The options are those of `solve`. A point that fails has the status "failed".
    """
    return _run(SweepResult, case, vary=vary, **options)


def order_study(
    case: Case, degrees: str | Iterable[int] = (2, 4, 6, 8), **options: Any
) -> OrderStudyResult:
    """Solve at each degree. The options are those of `solve`, but for `degree` and `adapt`."""
    return _run(OrderStudyResult, case, degrees=degrees, **options)


def _run(
    result_type: type[Found],
    case: Case,
    *,
    start: FlowResult | None = None,
    force: bool = False,
    project: Location | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Found:
    home, kind = Project.locate(project), result_type.kind
    if not isinstance(start, FlowResult | None):
        raise InputError("start is not a result", "Give what `gyre.solve` returned.", "start")
    case = case if isinstance(case, Mapping) else home.find("cases", case)
    name = f"{kind} of {case.stem if isinstance(case, Path) else 'a case'}"
    given = {key: value for key, value in options.items() if value is not None}
    checked: Any = Document.read({"case": case, **given}).parse(STAGES[kind].options)
    step = flow_step(name, kind, checked, Path(start.vtu) if start else None)
    return result_type(run_steps([step], home, force=force, progress=progress)[name])
