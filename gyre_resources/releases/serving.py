"""Issuing a forecast. It reads approvals, and never scores, elects or waits for the lock."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import InputError, RunError
from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.catalogue import TERRAIN, Product
from gyre_kernels.forecast.events import event_probabilities
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import Heading
from gyre_kernels.releases.records import EARLIEST, Choice, Json, slice_of
from gyre_kernels.releases.rendering import SLICE_NAME, render
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.site import Site
from gyre_resources.forecast.terrain import exposures
from gyre_resources.releases.briefing import Briefing, briefing_for, whole_archive
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive

REPEATED_FOR = timedelta(minutes=5)


@dataclass(frozen=True)
class _Warrant:
    """What may be served; or, with no choices, why nothing fitted may."""

    choices: dict[str, Choice] = field(default_factory=dict)
    release_id: str | None = None
    approval: int | None = None
    reason: str | None = None
    diagnostics: list[Json] = field(default_factory=list)

    @property
    def products(self) -> set[Product]:
        return {slice_of(name).product for name in self.choices}


def serve(site: Site, var: Path, clock: Clock, at: datetime | None = None) -> Json:
    """The document of an issue time, as the archive holds it."""
    served, now = ServedArchive(var, site.name), clock.now.replace(microsecond=0)
    issued_at = at.replace(microsecond=0) if at else now
    if issued_at > now:
        remedy = f"Ask for a time up to {now.isoformat()}."
        raise InputError(f"the issue time {issued_at.isoformat()} is in the future", remedy, "--at")
    if not served.has(issued_at):
        heading, warrant, briefing = _prepare(site, var, issued_at, clock)
        if not (at or clock.overridden) and (earlier := _just_issued(served, heading)):
            issued_at = earlier
        else:
            rows = _values(site, briefing, issued_at, warrant)
            served.add(heading.replace(events=_events(site, rows)), rows)
    heading = served.heading(issued_at)
    document = render(heading, served.rows(issued_at))
    served.point_at(heading)
    return document


def _prepare(
    site: Site, var: Path, issued_at: datetime, clock: Clock
) -> tuple[Heading, _Warrant, Briefing]:
    past = issued_at < clock.now.replace(microsecond=0)
    context_id = site.context().fingerprint
    warrant = _warrant(site, var, context_id, issued_at if past else None)
    station, points = exposures(site, var)
    if station is None:  # a sweep that is no longer admitted takes its method with it
        choices = {name: c for name, c in warrant.choices.items() if c.method != TERRAIN}
        warrant = replace(warrant, choices=choices)
    if past:
        archive = whole_archive(site, var, clock.now).until(issued_at)
        warrant = _if_still_held(archive, warrant)
        briefing = Briefing.of(site, var, archive, issued_at, warrant.products)
    else:
        briefing = briefing_for(site, var, context_id, issued_at, warrant.products)
    dataset = briefing.dataset(issued_at)
    events = {name: event.model_dump(mode="json") for name, event in site.events.items()}
    heading = Heading(
        site=site.name,
        timezone=site.timezone,
        attribution=tuple(site.credits),
        issued_at=issued_at,
        status="ready" if warrant.choices else "degraded",
        reason=warrant.reason,
        diagnostics=warrant.diagnostics,
        release_ids=[warrant.release_id] if warrant.release_id else [],
        approval=warrant.approval,
        dataset=dataset,
        context_id=context_id,
        basis=fingerprint([dataset, context_id, warrant.approval, warrant.reason, events, past]),
        reconstructed=past,
        generated=site.generated,
        exposures={name: asdict(exposure) for name, exposure in points.items()},
        clock_overridden=clock.overridden,
    )
    return heading, warrant, briefing


def _warrant(site: Site, var: Path, context_id: str, as_of: datetime | None) -> _Warrant:
    try:
        current = Ledger(var, site.name).snapshot(as_of).current
    except LedgerError as error:
        reason = f"the ledger cannot be verified: {error.place}: {error.problem}"
        return _Warrant(reason=reason, diagnostics=[error.diagnostic])
    if current is None or current.approval is None:
        if site.kind != "live":
            return _Warrant(reason="backfilled (synthetic) forecasts earn no release")
        if as_of:
            return _Warrant(reason="no approved release was visible at that time")
        return _Warrant(reason="no release has been approved yet")
    release = current.release
    choices = {k: c for k, c in release.content.choices.items() if c.context_id == context_id}
    if not choices:
        reason = f"release {release.id} was earned under other code or settings (another context)"
        return _Warrant(reason=reason)
    return _Warrant(choices, release.id, current.approval.sequence)


def _if_still_held(archive: Archive, warrant: _Warrant) -> _Warrant:
    """The rows behind the release's newest evaluation must still be exactly as they were."""
    if not warrant.choices:
        return warrant
    newest = max(warrant.choices.values(), key=lambda choice: choice.training_cutoff or EARLIEST)
    if newest.training_cutoff and archive.fingerprint(newest.training_cutoff) == newest.dataset:
        return warrant
    return _Warrant(
        reason=f"the archive no longer holds the dataset of release {warrant.release_id}"
    )


def _just_issued(served: ServedArchive, heading: Heading) -> datetime | None:
    """Asking again with nothing new repeats the last forecast instead of filling the archive."""
    with suppress(LedgerError):
        for earlier in served.issue_times(heading.issued_at - REPEATED_FOR, heading.issued_at)[-1:]:
            if served.heading(earlier).basis == heading.basis:
                return earlier
    return None


def _values(site: Site, briefing: Briefing, issued_at: datetime, warrant: _Warrant) -> pl.DataFrame:
    methods = {slice_of(name): choice.method for name, choice in warrant.choices.items()}
    rows = pl.concat(
        forecasts.select(methods, fitted=forecasts.setting.product in warrant.products)
        for forecasts in briefing.forecasts(issued_at)
    )
    if rows.is_empty():
        problem = f"no source has a fresh forecast at {issued_at.isoformat()}"
        raise RunError(problem, "Bring its forecast archive up to date.", site.name)
    released = SLICE_NAME.is_in(list(warrant.choices))
    return rows.with_columns(
        release_id=pl.when(released).then(pl.lit(warrant.release_id, pl.String))
    )


def _events(site: Site, rows: pl.DataFrame) -> dict[str, list[Json]]:
    hourly = rows.filter(product="hourly")
    return {
        name: [
            span | {edge: f"{span[edge]:%Y-%m-%dT%H:%M:%SZ}" for edge in ("start", "end")}
            for span in event_probabilities(hourly, site.timezone, **event.model_dump())
        ]
        for name, event in site.events.items()
    }
