"""A project as Dagster definitions, to serve alone or to merge into others."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

import dagster as dg

from gyre_assets.engine.assets import Naming, asset_of, broken_asset
from gyre_assets.engine.graph import SITE_AUTOMATION, Graph
from gyre_assets.engine.records import write_pipeline_records
from gyre_assets.engine.runs import Run
from gyre_kernels.core.errors import RunError
from gyre_resources.core.clock import read_clock
from gyre_resources.core.code import code_version
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock
from gyre_resources.engine.executor import Attempt, Executor, skipped
from gyre_resources.engine.locks import locked
from gyre_resources.engine.resources import SolverResource


def build_definitions(
    project: Project | str | os.PathLike[str] | None = None,
    key_prefix: str | Sequence[str] = (),
    solver: SolverResource | None = None,
) -> dg.Definitions:
    """Assets, checks, schedules and sensors, with no executor: that is the host's to choose."""
    project = project if isinstance(project, Project) else Project.locate(project)
    parts = key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or ()
    naming = Naming(tuple(filter(None, parts)))
    graph = Graph.of_project(project)
    version = cache(code_version)
    own = dg.Definitions(
        assets=[
            *(asset_of(step, version(step.subjects), naming) for step in graph.steps.values()),
            *(broken_asset(group, error, naming) for group, error in graph.broken.items()),
        ],
        resources={
            naming.run_resource: _run_resource(project, graph, naming),
            naming.identifier("gyre_solver"): solver or SolverResource.configure_at_launch(),
        },
    )
    sites = [path for path in project.files("sites") if f"sites/{path.stem}" not in graph.broken]
    automation = [
        resolve_name(build)(site, project, naming.prefix)
        for site in sites
        for build in SITE_AUTOMATION
    ]
    return dg.Definitions.merge(own, *automation)


def _run_resource(project: Project, graph: Graph, naming: Naming) -> dg.ResourceDefinition:
    """Its configuration is the launchpad's counterpart of `--set` and `--force`."""
    solver = naming.identifier("gyre_solver")
    # No defaults here: they would be frozen at load time, and hide later edits to the file.
    params = {
        pipeline.name: {
            name: dg.Field(dg.Any, is_required=False, description=f"In the file: {value!r}")
            for name, value in pipeline.params.items()
        }
        for pipeline in graph.pipelines
    }
    force = dg.Field(bool, default_value=False, description="Run even what is cached.")

    @dg.resource(config_schema={"params": params, "force": force}, required_resource_keys={solver})
    def run_resource(context: dg.InitResourceContext) -> Iterator[Run]:
        assert context.log
        config = context.resource_config
        device = getattr(context.resources, solver).device
        graph = Graph.of_project(project, config["params"])  # as the files are now
        executor = Executor(
            project, clock=_clock(context), progress=context.log.info, device=device
        )
        with executor.session():
            _recall(context, graph, executor, naming)
            try:
                yield Run(graph, executor, force=config["force"])
            finally:
                # In turns, so that of a run's processes the last to write has heard of the rest.
                with locked(executor.store.lock_path("pipeline-records")):
                    _recall(context, graph, executor, naming)
                    _note_skipped(graph, executor)
                    write_pipeline_records(graph, executor, executor.attempts)

    return run_resource


def _note_skipped(graph: Graph, executor: Executor) -> None:
    for name, step in graph.steps.items():
        if name not in executor.attempts and (fate := skipped(step, executor.attempts)):
            executor.attempts[name] = fate


def _clock(context: dg.InitResourceContext) -> Clock:
    """The run's start, so that all its processes agree."""
    clock = read_clock()
    record = (
        context.instance
        and context.run
        and context.instance.get_run_record_by_id(context.run.run_id)
    )
    if clock.overridden or not record or not record.start_time:
        return clock
    return Clock(datetime.fromtimestamp(record.start_time, UTC))


def _recall(
    context: dg.InitResourceContext, graph: Graph, executor: Executor, naming: Naming
) -> None:
    """Take over what other processes of this run have done, so that none of it is done twice."""
    assert context.instance
    assert context.run
    unheard = graph.steps.keys() - executor.attempts.keys()
    assets, ops = ({named(n): n for n in unheard} for named in (naming.key, naming.identifier))
    kinds = {dg.DagsterEventType.ASSET_MATERIALIZATION, dg.DagsterEventType.STEP_FAILURE}
    for record in context.instance.get_records_for_run(context.run.run_id, of_type=kinds).records:
        shown = record.asset_materialization
        if shown and (name := assets.get(shown.asset_key)):
            slot = Path(str(shown.metadata["record"].value)).parent.name
            executor.adopt(name, slot, cache_hit=bool(shown.metadata["cache_hit"].value))
        elif not shown and (name := ops.get(record.event_log_entry.step_key or "")):
            failure = record.event_log_entry.get_dagster_event().step_failure_data
            problem = failure.error.message.strip() if failure.error else "its step failed"
            executor.attempts[name] = Attempt("failed", error=RunError(problem))
