"""A site's steps, from its feeds to its score tables.

The archive is append-only, so a fingerprint and a time name a dataset and no step copies it.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, Field

from gyre_kernels.forecast.evidence import fingerprint, training_cutoff
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Check, Clock, Result, Step
from gyre_resources.forecast.origin import first_day
from gyre_resources.forecast.site import SUBJECTS, Site, load_site
from gyre_resources.stations.parts import newest_arrival


class SiteInputs(BaseModel):
    """Keyed by the context, so that a new schedule, unit or event computes nothing."""

    site: Site = Field(exclude=True)
    name: str
    context: str

    @classmethod
    def of(cls, site: Site) -> "SiteInputs":
        return cls(site=site, name=site.name, context=site.context().fingerprint)


SOURCES_FRESH = Check("sources_fresh", "Every source has issued a forecast lately.", False)
STATION_REPORTING = Check("station_reporting", "The station has sent a reading lately.", False)
NO_GAPS = Check("no_gaps", "Nine in ten of the last week's hours have a sound reading.", False)
NO_DRIFT = Check("no_drift", "Each sensor keeps its usual distance from the providers.", False)
CHECKS = {
    "forecasts": (SOURCES_FRESH,),
    "observations": (STATION_REPORTING,),
    "truth": (NO_GAPS, NO_DRIFT),
}


def _this_hour(now: datetime) -> datetime:
    return now.replace(minute=0, second=0, microsecond=0)


def site_steps(path: Path, project: Project) -> list[Step]:
    name, described = path.stem, load_site(path)
    poll = ["poll"] if described.polled else []
    terrain = described.surroundings.steps() if described.surroundings else []

    def step(
        part: str, description: str, as_of: Callable[[datetime], datetime], *upstream: str
    ) -> Step:
        def bind(_: Mapping[str, Result], clock: Clock) -> Binding:
            site = load_site(path)
            state = {"as_of": as_of(clock.now).isoformat()}
            if as_of is _this_hour and (parts := site.parts(project.var)):
                # This hour's polls count too. The later steps learn of them from these.
                arrivals = (at for at in map(newest_arrival, parts) if at <= clock.now)
                state["as_of"] = max([as_of(clock.now), *arrivals]).isoformat()
                state["archive"] = fingerprint([each.name for each in parts])
            if site.generated:
                state["first_day"] = first_day(site, clock.now, project.var).isoformat()
            return Binding(SiteInputs.of(site), site.files(), state)

        return Step(
            name=f"sites/{name}/{part}",
            kind=part,
            description=description,
            function=f"gyre_assets.forecast.jobs:{part}",
            subjects=SUBJECTS,
            bind=bind,
            upstream={role: f"sites/{name}/{role}" for role in upstream},
            checks=CHECKS.get(part, ()),
            plot=f"gyre_docs.charts.forecast:{part}",
        )

    return [
        *terrain,
        step("forecasts", "The providers' forecasts that have arrived.", _this_hour, *poll),
        step("observations", "The station's readings that have arrived.", _this_hour, *poll),
        step("truth", "What the readings say of each hour.", _this_hour, "observations"),
        step(
            "dataset",
            "All that was available at midnight UTC, which is what methods learn from.",
            training_cutoff,
            "forecasts",
            "truth",
            *(["terrain"] if terrain else []),
        ),
        step("scores", "Every method's rolling-origin backtest.", training_cutoff, "dataset"),
    ]
