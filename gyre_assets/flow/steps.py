"""Cases as steps."""

from dataclasses import replace
from pathlib import Path

from gyre_assets.flow.stages import STAGES
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Step
from gyre_resources.flow.options import CaseOptions, SolveOptions
from gyre_resources.flow.requests import CaseSource


def case_steps(path: Path, project: Project) -> list[Step]:
    description = CaseSource.read(path).written.description
    step = flow_step(f"cases/{path.stem}/solve", "solve", SolveOptions(case=str(path.absolute())))
    return [replace(step, description=description or step.description)]


def flow_step(name: str, kind: str, options: CaseOptions, start: Path | None = None) -> Step:
    """`start` is an earlier flow. It is in the key, since it can lead to another steady state."""

    def bind(*_: object) -> Binding:
        binding = STAGES[kind].bind(options, Path.cwd())
        return replace(binding, files={**binding.files, "start": start}) if start else binding

    return STAGES[kind].step(name, kind, bind)
