"""Freeing the scores that nothing recent refers to. In any doubt, nothing is deleted."""

from datetime import datetime, timedelta
from pathlib import Path

from gyre_kernels.forecast.evidence import Evaluation
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.records import Json
from gyre_kernels.releases.snapshot import Snapshot
from gyre_resources.core.files import sync
from gyre_resources.forecast.evaluations import scores_path
from gyre_resources.releases.audit import audit
from gyre_resources.releases.evaluations import all_evaluations, last_written
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive

RETENTION = timedelta(days=30)


def prune(var: Path, site_name: str, now: datetime, *, dry_run: bool = False) -> Json:
    """Which evaluations went and which stayed, or the diagnostics that kept them all."""
    try:
        with Ledger(var, site_name).locked() as snapshot:
            if diagnostics := audit(var, site_name, since=now - RETENTION):
                return _refused(diagnostics)
            cited = _cited(snapshot, ServedArchive(var, site_name), now - RETENTION)
            evaluations = all_evaluations(var, site_name)
            kept = cited | _newest(evaluations, last_written(var, site_name))
            spent = [evaluation for evaluation in evaluations if evaluation.id not in kept]
            for evaluation in () if dry_run else spent:
                _delete(scores_path(var, site_name, evaluation))
    except LedgerError as error:
        return _refused([error.diagnostic])
    return {
        "status": "dry_run" if dry_run else "pruned",
        "deleted": [evaluation.id for evaluation in spent],
        "kept": [evaluation.id for evaluation in evaluations if evaluation.id in kept],
        "diagnostics": [],
    }


def _cited(snapshot: Snapshot, served: ServedArchive, since: datetime) -> set[str]:
    """A reference protects evidence, whether or not its release was ever approved."""
    pointer = served.pointer()
    used = set(pointer.release_ids if pointer else ())
    used.update(r for time in served.issue_times(since) for r in served.heading(time).release_ids)
    releases = [approved.release for approved in snapshot.current_since(since)]
    releases += map(snapshot.release, used)
    return {run for release in releases for run in release.content.evaluation_ids}


def _newest(evaluations: list[Evaluation], written_last: list[Evaluation]) -> set[str]:
    """What a promotion may yet weigh, and the last day of each experiment or backfill."""
    last_day = {(e.product, e.kind, e.window): e.training_cutoff for e in evaluations}
    waiting = {(e.product, e.dataset) for e in written_last}
    return {
        e.id
        for e in evaluations
        if (e.product, e.dataset) in waiting
        or e.training_cutoff == last_day[e.product, e.kind, e.window]
    }


def _delete(table: Path) -> None:
    """The description goes last, so that the next run finishes what a crash interrupts."""
    table.unlink(missing_ok=True)
    sync(table.parent)
    table.with_suffix(".json").unlink(missing_ok=True)


def _refused(diagnostics: list[Json]) -> Json:
    return {"status": "refused", "deleted": [], "kept": [], "diagnostics": diagnostics}
