"""The solver's stage types. Cases, commands and the Python API make their steps from these too."""

from pathlib import Path

from gyre_resources.core.steps import Check, Json, Result, StageType
from gyre_resources.flow.options import CaseOptions, OrderStudyOptions, SolveOptions, SweepOptions
from gyre_resources.flow.requests import bind_case, read_case

CONVERGED = Check("converged", "Every point was solved.", blocking=False)
STAMPS = ("timings", "provenance", "vtu")


def answer(result: Result) -> Json:
    """What the command prints as JSON."""
    outputs, stamps = dict(result.outcome.outputs), result.outcome.stamps
    if "points" in outputs:
        timed = zip(outputs["points"], stamps["point_timings"], strict=True)
        outputs["points"] = [point | {"timings": timings} for point, timings in timed]
    vtu = str(result.folder / "flow.vtu")
    return outputs | {"timings": stamps["timings"], "vtu": vtu, "provenance": result.provenance}


def _with_outputs_on_top(result: Result) -> Json:
    whole = answer(result)
    return {**whole, **whole["outputs"]}


def _solve_outline(options: CaseOptions, folder: Path) -> Json:
    written = read_case(options, folder).written
    outputs, parameters = dict.fromkeys(written.outputs), dict.fromkeys(written.parameters)
    estimated = options.estimate or written.solver.estimate or written.solver.adapt
    estimates = outputs if estimated or dict(options)["adapt"] else {}
    differentiated = outputs if options.gradients or written.solver.gradients else {}
    return {
        **dict.fromkeys(("estimate_quality", "degree", "cells", "unknowns", "stream_function")),
        **dict.fromkeys(STAMPS),
        "outputs": outputs,
        "parameters": parameters,
        "gradients": dict.fromkeys(differentiated, parameters),
        "error_estimates": estimates,
        "estimate_details": estimates,
        "lines": dict.fromkeys(written.lines),
        **outputs,
    }


STAGES = {
    "solve": StageType(
        SolveOptions,
        bind_case,
        "Solves a case.",
        "gyre_resources.flow.runs:run_solve",
        ("flow",),
        plot="gyre_docs.charts.flow:solve_chart",
        isolated=True,
        wants_gpu=True,
        record="result.json",
        present=_with_outputs_on_top,
        outline=_solve_outline,
    ),
    "sweep": StageType(
        SweepOptions,
        bind_case,
        "Solves a case over a range of parameters, each point starting from the last.",
        "gyre_resources.flow.runs:run_sweep",
        ("flow",),
        checks=(CONVERGED,),
        plot="gyre_docs.charts.flow_studies:sweep_chart",
        isolated=True,
        wants_gpu=True,
        record="result.json",
        present=answer,
        outline=lambda *_: dict.fromkeys(("points", "varied", "failed", *STAMPS)),
    ),
    "order_study": StageType(
        OrderStudyOptions,
        bind_case,
        "Solves a case at several degrees.",
        "gyre_resources.flow.runs:run_order_study",
        ("flow",),
        checks=(CONVERGED,),
        plot="gyre_docs.charts.flow_studies:order_chart",
        isolated=True,
        wants_gpu=True,
        record="result.json",
        present=answer,
        outline=lambda *_: dict.fromkeys(("points", "outputs", "degree", "failed", *STAMPS)),
    ),
}
