"""A site's releases in order, with what changed at each approval; and history brought along."""

from collections.abc import Iterable
from datetime import datetime
from itertools import chain, islice, pairwise
from pathlib import Path

from gyre_kernels.core.errors import InputError
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.imported import decode_imported
from gyre_kernels.releases.records import Content, Json
from gyre_kernels.releases.snapshot import Approved
from gyre_resources.core.documents import MAX_FILE_BYTES
from gyre_resources.releases.ledger import Ledger


def list_releases(ledger: Ledger, as_of: datetime | None = None, limit: int | None = None) -> Json:
    """Newest first. A release that was approved twice is listed twice."""
    snapshot = ledger.snapshot(as_of)
    steps = islice(pairwise(chain(snapshot.history(), [None])), limit)
    return {
        "as_of": as_of and as_of.isoformat(),
        "current": snapshot.current and snapshot.current.release.id,
        "releases": [_entry(approved, before) for approved, before in steps if approved],
    }


def describe(approved: Approved) -> Json:
    release, approval = approved.release, approved.approval
    cutoff = release.content.training_cutoff
    return {
        "release_id": release.id,
        "approval": approval and approval.sequence,
        "outcome": approval.outcome if approval else "imported",
        "published_at": release.published_at.isoformat(),
        "approved_at": (approval.approved_at if approval else release.published_at).isoformat(),
        "visible_at": approved.visible_at.isoformat(),
        "clock_overridden": bool(approval and approval.clock_overridden),
        "evaluation_ids": release.content.evaluation_ids,
        "training_cutoff": cutoff and cutoff.isoformat(),
    }


def import_releases(ledger: Ledger, paths: Iterable[Path]) -> Json:
    """Files, or folders of them. If one cannot be read, none is imported."""
    found = {}
    for path in chain.from_iterable(map(_release_files, paths)):
        try:
            with path.open("rb") as file:
                written = file.read(MAX_FILE_BYTES)
            found[decode_imported(written, str(path)).id] = written
        except OSError as error:
            raise InputError(
                f"cannot read: {error.strerror}", "Check the path.", str(path)
            ) from None
        except LedgerError as error:
            remedy = "Name the files in grounded-weather-forecast's artifacts/releases/."
            raise InputError(f"not a release file: {error.problem}", remedy, str(path)) from None
    with ledger.locked():
        new = [name for name, written in found.items() if ledger.keep_imported(name, written)]
    return {"imported": new, "already_present": [name for name in found if name not in new]}


def _release_files(path: Path) -> list[Path]:
    files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError("it holds no .json file", "Name the folder of releases itself.", str(path))
    return files


def _entry(approved: Approved, before: Approved | None) -> Json:
    choices = approved.release.content.choices
    earlier = (before.release.content if before else Content()).choices
    methods = [{k: c.method for k, c in side.items()} for side in (earlier, choices)]
    return describe(approved) | {
        "changes": [
            {"slice": name, "from": methods[0].get(name), "to": methods[1].get(name)}
            for name in sorted(earlier.keys() | choices.keys())
            if methods[0].get(name) != methods[1].get(name)
        ],
        "choices": {k: c.model_dump(mode="json", exclude={"scores"}) for k, c in choices.items()},
    }
