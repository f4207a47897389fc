"""`gyre solve`, `gyre sweep` and `gyre order-study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gyre.cli.shared import (
    DeviceOption,
    ForceOption,
    JsonOption,
    PlotOption,
    ProjectOption,
    SetOption,
    emit,
    progress,
    table,
)

if TYPE_CHECKING:
    from gyre.flow_results import FlowResult, OrderStudyResult, SolveResult, SweepResult

app = typer.Typer()

Case = Annotated[str, typer.Argument(metavar="CASE", help="A case file, or a name under cases/.")]
Degree = Annotated[int | None, typer.Option(metavar="P", help="2 to 12. [default: the case's]")]
Gradients = Annotated[
    bool, typer.Option("--gradients", help="Of every output, by every parameter.")
]
Estimate = Annotated[bool, typer.Option("--estimate", help="Estimate each output's error.")]
Adapt = Annotated[
    float | None, typer.Option(metavar="TOL", help="Use the lowest degree this close, relatively.")
]
Csv = Annotated[Path | None, typer.Option(metavar="CSV", help="Write the table here.")]


@app.command()
def solve(
    case: Case,
    assignments: SetOption = None,
    degree: Degree = None,
    gradients: Gradients = False,
    estimate: Estimate = False,
    adapt: Adapt = None,
    device: DeviceOption = "auto",
    force: ForceOption = False,
    plot: PlotOption = None,
    vtu: Annotated[Path | None, typer.Option(metavar="FILE", help="Copy the flow here.")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Solve a steady flow, and print its outputs."""
    from gyre import flow

    options = _options(assignments, gradients, estimate, device, force, project)
    result = flow.solve(case, degree=degree, adapt=adapt, **options)
    if vtu:
        result.to_vtu(vtu)
    if plot:
        result.plot(plot)
    emit(result.to_json(), _describe(result, vtu), as_json)


@app.command()
def sweep(
    case: Case,
    vary: Annotated[
        list[str],
        typer.Option(metavar="NAME=START:STOP:COUNT", help="Or a,b,c. Several make a grid."),
    ],
    assignments: SetOption = None,
    degree: Degree = None,
    gradients: Gradients = False,
    estimate: Estimate = False,
    adapt: Adapt = None,
    device: DeviceOption = "auto",
    force: ForceOption = False,
    out: Csv = None,
    plot: PlotOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Solve over a range of parameters, each point starting from the last."""
    from gyre import flow
    from gyre_resources.core.documents import parse_assignments

    options = _options(assignments, gradients, estimate, device, force, project)
    axes = parse_assignments(vary, "--vary")
    _report(flow.sweep(case, axes, degree=degree, adapt=adapt, **options), out, plot, as_json)


@app.command()
def order_study(
    case: Case,
    degrees: Annotated[str, typer.Option(help="From 2 to 12, between commas.")] = "2,4,6,8",
    assignments: SetOption = None,
    gradients: Gradients = False,
    estimate: Estimate = False,
    device: DeviceOption = "auto",
    force: ForceOption = False,
    out: Csv = None,
    plot: PlotOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Solve at several degrees, and show how the outputs converge."""
    from gyre import flow

    options = _options(assignments, gradients, estimate, device, force, project)
    _report(flow.order_study(case, degrees, **options), out, plot, as_json)


def _options(
    assignments: SetOption,
    gradients: bool,
    estimate: bool,
    device: str,
    force: bool,
    project: Path | None,
) -> dict[str, Any]:
    from gyre_resources.core.documents import parse_assignments

    return {
        "set": parse_assignments(assignments or ()),
        "gradients": gradients,
        "estimate": estimate,
        "device": device,
        "force": force,
        "project": project,
        "progress": progress,
    }


def _describe(result: "SolveResult", vtu: Path | None) -> str:
    from gyre_resources.core.documents import display_path

    rows = [{"output": name, "value": f"{value:.12g}"} for name, value in result.outputs.items()]
    for row in rows:
        name = row["output"]
        if details := result.estimate_details.get(name):
            row |= {"error": f"{result.error_estimates[name]:+.1e}", "quality": details["quality"]}
        row |= {f"d/d{by}": f"{slope:.8g}" for by, slope in result.gradients.get(name, {}).items()}
    notes = [*dict.fromkeys(d["reason"] for d in result.estimate_details.values() if d["reason"])]
    if psi := result.stream_function:
        notes.append(f"The stream function runs from {psi['min']:.8g} to {psi['max']:.8g}.")
    if result.lines:
        notes.append(f"--json and --plot show the lines: {', '.join(result.lines)}.")
    size = f"Degree {result.degree}, {result.cells:,} cells, {result.unknowns:,} unknowns"
    notes += [f"{size}: {_cost(result)}", f"For ParaView: {vtu or display_path(Path(result.vtu))}"]
    if rows:
        notes = [table([[*rows[0]], *([*row.values()] for row in rows)]), "", *notes]
    return "\n".join(notes)


def _report(
    result: "SweepResult | OrderStudyResult", out: Csv, plot: PlotOption, as_json: bool
) -> None:
    if out:
        result.to_csv(out)
    if plot:
        result.plot(plot)
    rows = result.rows()
    columns = [name for name in rows[0] if name != "error" and (name != "status" or result.failed)]
    if result.kind == "order_study":
        columns.sort(key=lambda name: name not in ("degree", "unknowns"))
    cells = [[_cell(name, row[name]) for name in columns] for row in rows]
    failures = [f"row {k}: {p.error}" for k, p in enumerate(result.points, 1) if "error" in p]
    summary = f"{len(rows)} points, {result.failed} failed: {_cost(result)}"
    emit(result.to_json(), "\n".join([table([columns, *cells]), "", *failures, summary]), as_json)
    if result.failed:
        raise typer.Exit(1)


def _cell(column: str, value: Any) -> str:
    if isinstance(value, float):
        return f"{value:+.1e}" if "_error" in column else f"{value:.10g}"
    return "" if value is None else str(value)


def _cost(result: "FlowResult") -> str:
    if result.provenance["cache_hit"]:
        return "taken from the store."
    return (
        f"solved in {result.timings['solve_s']:.3g} s on the {result.provenance['device'].upper()}."
    )
