"""A site that has services polls them first, whenever one is due."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, Field

from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Check, Clock, Result, Step
from gyre_resources.forecast.site import Site, load_site
from gyre_resources.polling.endpoints import any_is_due, requests_of

# It does not block: the forecast is made from those that did answer.
ALL_ANSWERED = Check("all_answered", "Every service answered when it was last asked.", False)


class PollInputs(BaseModel):
    site: Site = Field(exclude=True)
    name: str
    requests: list[str]


def poll_steps(path: Path, project: Project) -> list[Step]:
    def bind(_: Mapping[str, Result], clock: Clock) -> Binding:
        site = load_site(path)
        labels = [request.label for request in requests_of(site)]
        inputs = PollInputs(site=site, name=site.name, requests=labels)
        return Binding(inputs, cache=not any_is_due(site, clock, project.var))

    step = Step(
        name=f"sites/{path.stem}/poll",
        kind="poll",
        description="Asks the services that are due, and adds their answers to the archive.",
        function="gyre_assets.polling.jobs:poll",
        subjects=("polling",),
        bind=bind,
        checks=(ALL_ANSWERED,),
    )
    return [step] if load_site(path).polled else []
