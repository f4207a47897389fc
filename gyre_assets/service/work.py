"""What callers can ask for, as graphs of steps that are confined to the project."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from gyre_assets.engine.graph import Graph, stage_types
from gyre_assets.flow.stages import STAGES
from gyre_assets.pipelines.steps import pipeline_steps
from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Model
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json
from gyre_resources.flow.options import OrderStudyOptions, SolveOptions, SweepOptions
from gyre_resources.pipelines.file import Pipeline
from gyre_resources.service.confinement import Confinement
from gyre_resources.service.refusals import ForbiddenError, NotFoundError, file_named
from gyre_resources.service.settings import ALLOW_SHELL
from gyre_resources.verification.catalogue import preset_path

PRESET = "preset:"
MOST_AXES = 8


class Forcible(Model):
    force: bool = Field(False, description="Run even what is cached.")


class _WithCase(Forcible):
    case: str | dict[str, Any] = Field(
        description=f"A name under cases/, {PRESET}NAME, or the case itself, as in a case file.",
        examples=[f"{PRESET}cylinder"],
    )


class SolveRequest(_WithCase, SolveOptions):
    """The options of `gyre solve`."""


class SweepRequest(_WithCase, SweepOptions):
    """The options of `gyre sweep`."""

    @field_validator("vary", mode="before")
    @classmethod
    def _has_few_axes(cls, axes: object) -> object:
        if isinstance(axes, dict) and len(axes) > MOST_AXES:  # before any range is written out
            raise ValueError(f"{len(axes)} parameters are varied\nThe limit is {MOST_AXES}.")
        return axes


class OrderStudyRequest(_WithCase, OrderStudyOptions):
    """The options of `gyre order-study`."""


class PipelineRequest(Forcible):
    """The options of `gyre pipeline run`."""

    set: dict[str, Any] = Field({}, description="Values for the pipeline's parameters.")


def job_graph(project: Project, kind: str, request: Json, allow_shell: bool) -> Graph:
    """It is built at submission, to refuse what is wrong at once, and again to run."""
    if kind == "pipeline":
        path = file_named(project, "pipelines", request["pipeline"])
        return _pipeline_graph(project, Pipeline(path), request["set"], allow_shell)
    given = {key: value for key, value in request.items() if key != "force"}
    options = STAGES[kind].options.model_validate(given | {"case": _case(project, given["case"])})
    stage_type, name = Confinement(project).around(STAGES[kind]), f"jobs/{kind}"
    stage_type.bind(options, project.root)
    step = stage_type.step(name, kind, lambda *_: stage_type.bind(options, project.root))
    return Graph({name: replace(step, isolated=False)})  # its worker is a process of its own


def has_shell(pipeline: Pipeline) -> bool:
    return any(stage.uses == "shell" for stage in pipeline.stages.values())


def find_preset(name: str) -> Path:
    try:
        return preset_path(name[:80])
    except InputError as error:
        raise NotFoundError(error.problem, error.remedy) from None


def _case(project: Project, case: str | Json) -> str | Json:
    if not isinstance(case, str):
        return case
    if case.startswith(PRESET):
        return str(find_preset(case.removeprefix(PRESET)))
    is_path = "/" in case or case.endswith((".yaml", ".yml"))
    return case if is_path else str(file_named(project, "cases", case))


def _pipeline_graph(project: Project, pipeline: Pipeline, values: Json, allow_shell: bool) -> Graph:
    if has_shell(pipeline) and not allow_shell:
        remedy = f"Run it with `gyre pipeline run`, or start the service with {ALLOW_SHELL}=1."
        raise ForbiddenError(f"the pipeline '{pipeline.name}' has shell stages", remedy)
    pipeline.override(values, "set")
    confinement = Confinement(project, allows_code=allow_shell)
    types = {
        name: stage_type if name == "shell" else confinement.around(stage_type)
        for name, stage_type in stage_types({s.uses for s in pipeline.stages.values()}).items()
    }
    return Graph({step.name: step for step in pipeline_steps(pipeline, types)}, [pipeline])
