"""`gyre run` and `gyre pipeline run`."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from gyre.cli.shared import (
    DeviceOption,
    ForceOption,
    JsonOption,
    ProjectOption,
    SetOption,
    emit,
    progress,
    render,
    table,
)
from gyre_kernels.core.errors import GyreError, InputError

if TYPE_CHECKING:
    from gyre_assets.engine.graph import Graph
    from gyre_assets.engine.planner import Prospect
    from gyre_assets.engine.runs import Run
    from gyre_resources.core.project import Project
    from gyre_resources.core.steps import Step
    from gyre_resources.engine.executor import Attempt
    from gyre_resources.engine.receipts import Receipt

MOST_LISTED = 40

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Only say what would run, and why.")]

app = typer.Typer()
pipeline_app = typer.Typer(help="Run a pipeline file.", no_args_is_help=True)
app.add_typer(pipeline_app, name="pipeline")


@app.command()
def run(
    context: typer.Context,
    selection: Annotated[
        list[str] | None, typer.Argument(help="Such as cases/cylinder, 'sites/*/forecast' or demo.")
    ] = None,
    force: ForceOption = False,
    dry_run: DryRunOption = False,
    device: DeviceOption = "auto",
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Materialise what is stale, through Dagster."""
    from gyre_assets.engine.graph import Graph
    from gyre_assets.engine.planner import plan
    from gyre_assets.engine.runs import Run
    from gyre_resources.core.project import Project
    from gyre_resources.engine.executor import Executor

    found = Project.locate(project)
    graph = Graph.of_project(found)
    if not (graph.steps or graph.broken):
        remedy = "Start a project with `gyre init DIR`, or name one with --project."
        raise InputError("there are no cases, pipelines or sites here", remedy, str(found.root))
    graph = graph.select(selection) if selection else graph
    executor = Executor(found, progress=_indented, device=device)
    if dry_run:
        emit(*describe_plan(plan(graph, executor, force=force), graph), as_json)
        raise typer.Exit(InputError.exit_code if graph.broken else 0)
    work = Run(graph, executor, force=force)
    _carry_out(work, found, context.obj, partial(_run_answer, graph), as_json)


@pipeline_app.command("run")
def run_pipeline(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A file, or a name under pipelines/.")],
    assignments: SetOption = None,
    force: ForceOption = False,
    dry_run: DryRunOption = False,
    device: DeviceOption = "auto",
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the stages of a pipeline that are stale."""
    from gyre_assets.engine.graph import Graph
    from gyre_assets.engine.planner import plan
    from gyre_assets.engine.records import pipeline_record
    from gyre_assets.engine.runs import Run
    from gyre_resources.core.project import Project
    from gyre_resources.engine.executor import Executor
    from gyre_resources.pipelines.file import Pipeline

    found = Project.locate(project)
    pipeline = Pipeline(found.find("pipelines", file))
    pipeline.assign(assignments or [])
    graph = Graph()
    graph.add_pipeline(pipeline)
    graph.link_docs(found)
    executor = Executor(found, progress=_indented, device=device)
    if not dry_run:
        record = partial(pipeline_record, pipeline, graph, executor)
        _carry_out(Run(graph, executor, force=force), found, context.obj, record, as_json)
    prospects = plan(graph, executor, force=force)
    answer, text = describe_plan(prospects, graph)
    stages = {
        name.rpartition("/")[2]: {
            "status": prospect.status,
            "key": prospect.key,
            "outputs": graph.steps[name].present(result) if result else {},
            "reasons": list(prospect.reasons),
        }
        for name, prospect in prospects.items()
        for result in [prospect.attempt and prospect.attempt.result]
    }
    emit({"status": answer["status"], "params": pipeline.params, "stages": stages}, text, as_json)


def describe_plan(prospects: dict[str, "Prospect"], graph: "Graph") -> tuple[dict[str, Any], str]:
    statuses = {name: prospect.status for name, prospect in prospects.items()}
    statuses |= dict.fromkeys(graph.broken, "failed")
    reasons = {name: list(prospect.reasons) for name, prospect in prospects.items()}
    reasons |= {group: [str(error)] for group, error in graph.broken.items()}
    seen = set(statuses.values())
    status = "failed" if "failed" in seen else "stale" if seen - {"cached"} else "cached"
    rows = [(name, statuses[name], " ".join("; ".join(reasons[name]).split())) for name in statuses]
    return {"status": status, "assets": statuses, "reasons": reasons}, _overview(rows)


def receipt_for(arguments: list[str]) -> "Receipt | None":
    """Found before Typer parses, which takes longer than checking it. A wrong guess is a miss."""
    if "run" not in arguments:
        return None
    from gyre_resources.core.project import Project
    from gyre_resources.engine.receipts import Receipt

    words = [word for argument in arguments for word in argument.split("=", 1)]
    named = [value for option, value in pairwise(words) if option == "--project"]
    try:
        return Receipt(Project.locate(named[-1] if named else None).var, arguments)
    except (InputError, OSError):
        return None


def _carry_out(
    run: "Run",
    project: "Project",
    receipt: "Receipt | None",
    answer_for: Callable[[dict[str, "Attempt"]], dict[str, Any]],
    as_json: bool,
) -> NoReturn:
    from gyre_assets.engine.planner import idle_until
    from gyre_assets.engine.runs import run_graph

    graph, clock = run.graph, run.executor.clock
    run.executor.on_start = _announce
    if receipt:
        run.before_work = receipt.watch.stop
    attempts = run_graph(run, project)
    errors = _errors(attempts, graph)
    for name, error in errors.items():
        progress(f"error: {name}: {error}")
    rows = [(name, attempt.status, _remark(attempt)) for name, attempt in attempts.items()]
    rows += [(group, "failed", "") for group in graph.broken]
    print(printed := render(answer_for(attempts), _overview(rows), as_json))
    was_idle = not (errors or run.run_ids)
    if receipt and was_idle and (until := idle_until(graph, project, clock)):
        receipt.leave(printed, (until - clock.now).total_seconds())
    raise typer.Exit(max((error.exit_code for error in errors.values()), default=0))


def _run_answer(graph: "Graph", attempts: dict[str, "Attempt"]) -> dict[str, Any]:
    from gyre_assets.engine.records import overall_status

    statuses = {name: attempt.status for name, attempt in attempts.items()}
    statuses |= dict.fromkeys(graph.broken, "failed")
    return {
        "status": overall_status(statuses.values()),
        "assets": statuses,
        "errors": {name: str(error) for name, error in _errors(attempts, graph).items()},
        "causes": {name: attempt.cause for name, attempt in attempts.items() if attempt.cause},
    }


def _errors(attempts: dict[str, "Attempt"], graph: "Graph") -> dict[str, GyreError]:
    return {name: each.error for name, each in attempts.items() if each.error} | graph.broken


def _announce(step: "Step", reasons: list[str]) -> None:
    progress(f"{step.name}: running, as {'; '.join(reasons)}")


def _remark(attempt: "Attempt") -> str:
    from gyre_resources.core.documents import display_path

    if attempt.cause:
        return attempt.trouble
    remarks = [f"{attempt.duration_s:.1f} s"] if attempt.status == "succeeded" else []
    if attempt.result:
        verdicts = attempt.result.outcome.checks.items()
        remarks += [f"check {name} did not pass" for name, v in verdicts if not v.passed]
        if (report := attempt.result.folder / "report.md").exists():
            remarks.append(display_path(report))
    return ", ".join(remarks)


def _overview(rows: Sequence[tuple[str, str, str]]) -> str:
    """In a long list, what is cached is only counted."""
    counts = Counter(status for _, status, _ in rows)
    listed = [row for row in rows if len(rows) <= MOST_LISTED or row[1] != "cached"]
    total = ", ".join(f"{count} {status}" for status, count in counts.items()) or "No assets"
    return f"{table(listed)}\n{total}.".lstrip()


def _indented(message: str) -> None:
    progress(textwrap.indent(message, "  "))
