"""`pipeline.json`: how a pipeline last ran, with a line for each stage."""

from collections.abc import Iterable, Mapping

from gyre_assets.engine.graph import Graph
from gyre_assets.pipelines.steps import step_name
from gyre_resources.core.files import write_json
from gyre_resources.core.steps import Json, Step
from gyre_resources.engine.executor import Attempt, Executor
from gyre_resources.engine.store import FORMAT_VERSION
from gyre_resources.pipelines.file import Pipeline


def write_pipeline_records(
    graph: Graph, executor: Executor, attempts: Mapping[str, Attempt]
) -> None:
    """For each pipeline that had a stage in the run."""
    for pipeline in graph.pipelines:
        record = pipeline_record(pipeline, graph, executor, attempts)
        if record["stages"]:
            path = executor.store.var / "pipelines" / pipeline.name / "pipeline.json"
            idle = all(line["status"] == "cached" for line in record["stages"].values())
            write_json(path, record, durable=not idle)


def pipeline_record(
    pipeline: Pipeline, graph: Graph, executor: Executor, attempts: Mapping[str, Attempt]
) -> Json:
    lines = {
        stage: _stage_line(graph.steps[name], attempts[name], executor)
        for stage in pipeline.order
        if (name := step_name(pipeline, stage)) in attempts and name in graph.steps
    }
    return {
        "format_version": FORMAT_VERSION,
        "pipeline": pipeline.name,
        "status": overall_status(line["status"] for line in lines.values()),
        **executor.stamp(),
        "device": "gpu" if any(line["device"] == "gpu" for line in lines.values()) else "cpu",
        "duration_s": sum(line["duration_s"] for line in lines.values()),
        "params": pipeline.params,
        "stages": lines,
        "not_selected": [stage for stage in pipeline.order if stage not in lines],
    }


def _stage_line(step: Step, attempt: Attempt, executor: Executor) -> Json:
    result = attempt.result
    line = {
        "type": step.kind,
        "status": attempt.status,
        "key": attempt.key,
        "device": result.provenance["device"] if result else None,
        "duration_s": attempt.duration_s,
        "outputs": step.present(result) if result else {},
    }
    further = {
        "saved_s": result and attempt.status == "cached" and result.provenance["duration_s"],
        "record": attempt.slot and str(executor.store.record_path(attempt.slot)),
        "reasons": list(attempt.reasons),
        "error": attempt.error and str(attempt.error),
        "cause": attempt.cause and attempt.cause.rpartition("/")[2],
    }
    return line | {name: value for name, value in further.items() if value}


def overall_status(statuses: Iterable[str]) -> str:
    return "failed" if {"failed", "skipped"} & set(statuses) else "succeeded"
