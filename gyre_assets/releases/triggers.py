"""When maintenance should not wait for the night. Each cause sets it off once."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from gyre_kernels.releases.diagnostics import LedgerError
from gyre_resources.forecast.site import Site
from gyre_resources.releases.evaluations import last_written
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.storage import maintenance_folder, read_record, stems


class Noticed(BaseModel):
    """The sensor's cursor."""

    context: str = ""
    datasets: list[str] = []
    failing: list[str] = []
    gated: str = ""  # the hour and the approval at which `failing` was measured


def look(site: Site, var: Path, now: datetime, before: Noticed) -> tuple[str | None, Noticed]:
    """Why maintenance is due, if it is, and what to remember."""
    context, snapshot = site.context(), Ledger(var, site.name).snapshot()
    written = last_written(var, site.name)
    scored = [e for e in written if e.kind == "live" and e.status == "completed"]
    fresh = [e for e in scored if e.context == context]
    after = Noticed(
        context=context.fingerprint,
        datasets=sorted({e.dataset for e in fresh}),
        failing=before.failing,
        gated=f"{now:%Y-%m-%dT%H} {snapshot.sequence}",
    )
    in_service = after.context in snapshot.standing.content.contexts
    if after.gated != before.gated:
        after.failing = _failing(site, var, now) if in_service else []

    if not {*after.failing} <= {*before.failing}:
        return "a method in service is failing the live gate", after
    if (
        after.context != before.context
        and (scored or snapshot.current)
        and not (fresh or in_service)
    ):
        return "the code or the configuration has changed", after
    is_new = after.context != before.context or not {*after.datasets} <= {*before.datasets}
    if fresh and is_new and not (in_service and {e.id for e in fresh} <= _weighed(site, var)):
        return "new live scores have landed", after
    return None, after


def _failing(site: Site, var: Path, now: datetime) -> list[str]:
    from gyre_resources.releases.skill import live_skill

    rows = live_skill(site, var, now)["slices"]
    return [f"{row['slice']} {row['method']}" for row in rows if row["verdict"] == "fail"]


def _weighed(site: Site, var: Path) -> set[str]:
    """The evaluations that the last promotion had before it, unless it failed."""
    folder = maintenance_folder(var, site.name)
    for stem in stems(folder, ".json")[-1:]:
        with suppress(LedgerError):
            record = read_record(folder / f"{stem}.json")
            if record.get("outcome") != "failed":
                return {row["evaluation_id"] for row in record.get("products", ())}
    return set()
