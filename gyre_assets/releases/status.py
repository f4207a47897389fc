"""How a site is doing: the age of its data, and its release or the way to its first."""

from datetime import datetime, timedelta
from pathlib import Path

from gyre_kernels.core.errors import GyreError
from gyre_kernels.releases.documents import MIN_DAYS
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock, Json
from gyre_resources.forecast.site import Site, load_site
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive
from gyre_resources.stations.poll_log import read_log


def site_status(path: Path, project: Project, clock: Clock) -> Json:
    site = load_site(path)
    facts: Json = {}
    try:
        facts, days = _data(site, project.var, clock.now)
        polls = read_log(site.folder(project.var)).items()
        facts |= {f"polling {label}": s for label, e in polls if (s := e.problem or e.warning)}
        facts |= _service(site, project.var, clock.now, days)
    except GyreError as error:
        facts["problem"] = " ".join(str(error).split())
    return facts


def _data(site: Site, var: Path, now: datetime) -> tuple[Json, int]:
    """Also the whole days on which there were both forecasts and readings."""
    import polars as pl

    from gyre_resources.forecast.archives import load_archive

    archive = load_archive(site, now, var)
    runs = archive.forecasts.group_by("source").agg(pl.max("available_at")).sort("source")
    facts = {f"forecasts from {source}": _age(now, time) for source, time in runs.iter_rows()}
    last_reading = archive.observations.select(pl.max("time")).item()
    facts = (facts or {"forecasts": "none yet"}) | {"observations": _age(now, last_reading)}
    forecast, observed = (
        set(times.dt.date().unique())
        for times in (archive.forecasts["valid_at"], archive.observations["time"])
    )
    return facts, sum(day < now.date() for day in forecast & observed)


def _service(site: Site, var: Path, now: datetime, days: int) -> Json:
    snapshot, last = Ledger(var, site.name).snapshot(), ServedArchive(var, site.name).latest(now)
    facts: Json = {
        "last forecast": f"{last.status}, {_age(now, last.issued_at)}" if last else "none yet",
        "release": snapshot.current.release.id if snapshot.current else "none yet",
    }
    if snapshot.current:
        content = snapshot.current.release.content
        facts["approved"] = (
            f"{_age(now, snapshot.current.visible_at)}, {len(content.choices)} slices"
        )
        if site.context().fingerprint not in content.contexts:
            facts["next"] = "code or settings changed: forecasts are degraded until `gyre run`"
    elif site.kind != "live":
        facts["next"] = "backfilled forecasts earn no release: add a live feed"
    else:
        facts["days of cases"] = f"{min(days, MIN_DAYS)} of {MIN_DAYS}"
        earliest = now.date() + timedelta(days=MIN_DAYS - days)
        waiting = f"keep polling; the first release can come on {earliest}"
        facts["next"] = waiting if days < MIN_DAYS else "`gyre run` holds the first election"
    return facts


def _age(now: datetime, time: datetime | None) -> str:
    if time is None:
        return "none yet"
    minutes = max(0, int((now - time).total_seconds()) // 60)
    if minutes < 120:
        return f"{minutes} min ago"
    return f"{minutes // 60} h ago" if minutes < 48 * 60 else f"{minutes // 1440} days ago"
