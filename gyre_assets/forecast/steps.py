"""A site's steps, from its feeds to its score tables.

The archive is append-only, so a fingerprint and a time name a dataset and no step copies it.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from gyre_kernels.forecast.evidence import training_cutoff
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Clock, Result, Step
from gyre_resources.forecast.origin import first_day
from gyre_resources.forecast.site import SUBJECTS, Site, load_site


class SiteInputs(BaseModel):
    """Keyed by the context, so that a new schedule, unit or event computes nothing."""

    site: Site = Field(exclude=True)
    name: str
    context: str


def _this_hour(now: datetime) -> datetime:
    return now.replace(minute=0, second=0, microsecond=0)


def site_steps(path: Path, project: Project) -> list[Step]:
    name = load_site(path).name

    def step(
        part: str, description: str, as_of: Callable[[datetime], datetime], *upstream: str
    ) -> Step:
        def bind(_: Mapping[str, Result], clock: Clock) -> Binding:
            site = load_site(path)
            state = {"as_of": as_of(clock.now).isoformat()}
            if site.generated:
                state["first_day"] = first_day(site, clock.now, project.var).isoformat()
            inputs = SiteInputs(site=site, name=name, context=site.context().fingerprint)
            return Binding(inputs, site.files(), state)

        return Step(
            name=f"sites/{name}/{part}",
            kind=part,
            description=description,
            function=f"gyre_assets.forecast.jobs:{part}",
            subjects=SUBJECTS,
            bind=bind,
            upstream={role: f"sites/{name}/{role}" for role in upstream},
            plot=f"gyre_docs.charts.forecast:{part}",
        )

    return [
        step("forecasts", "The providers' forecasts that have arrived.", _this_hour),
        step("observations", "The station's readings that have arrived.", _this_hour),
        step("truth", "What the readings say of each hour.", _this_hour, "observations"),
        step(
            "dataset",
            "All that was available at midnight UTC, which is what methods learn from.",
            training_cutoff,
            "forecasts",
            "truth",
        ),
        step("scores", "Every method's rolling-origin backtest.", training_cutoff, "dataset"),
    ]
