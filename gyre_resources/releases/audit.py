"""The ledger check: everything that cannot be verified, each as a typed diagnostic."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.records import EARLIEST, Json
from gyre_resources.forecast.evaluations import scores_folder
from gyre_resources.releases.evaluations import LATEST_SUFFIX, read_evaluation
from gyre_resources.releases.evidence import read_scores
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.served import ServedArchive
from gyre_resources.releases.storage import (
    is_absent,
    maintenance_folder,
    read_record,
    stems,
)

T = TypeVar("T")


def audit(var: Path, site_name: str, since: datetime = EARLIEST) -> list[Json]:
    """Check the whole ledger and all scores, and the documents and logs from `since` on."""
    checker = _Checker()
    served = ServedArchive(var, site_name)
    pointer = checker.read(served.pointer)  # before the events, which can then only be newer
    approval, release_ids = (pointer.approval, pointer.release_ids) if pointer else (0, [])
    checker.ledger(Ledger(var, site_name), approval or 0, release_ids)
    checker.documents(served, since)
    checker.evaluations(scores_folder(var, site_name))
    checker.logs(maintenance_folder(var, site_name), since)
    return checker.diagnostics


class _Checker:
    def __init__(self) -> None:
        self.diagnostics: list[Json] = []

    def read(self, reader: Callable[..., T], *arguments: object) -> T | None:
        try:
            return reader(*arguments)
        except LedgerError as error:
            self.diagnostics.append(error.diagnostic)
            return None

    def names(self, folder: Path, suffix: str = ".json") -> list[str]:
        return self.read(stems, folder, suffix) or []

    def ledger(self, ledger: Ledger, served_approval: int, served_releases: list[str]) -> None:
        numbered = map(
            partial(self.read, ledger.sequence_named), self.read(ledger.event_names) or ()
        )
        present = {sequence for sequence in numbered if sequence}
        # Each gap is reported once, however wide it is.
        expected = present | {sequence - 1 for sequence in present} | {served_approval}
        approvals = [self.read(ledger.read_approval, n) for n in sorted(expected - {0})]
        named = {approval.release_id for approval in approvals if approval}
        for release_id in sorted({*named, *served_releases, *self.names(ledger.releases)}):
            self.read(ledger.read_release, release_id)
        for release_id in self.names(ledger.imported):
            self.read(ledger.read_imported, release_id)

    def documents(self, served: ServedArchive, since: datetime) -> None:
        for day in self.read(served.days, since) or []:
            for stem in self.names(served.folder / day, ".parquet"):
                issued_at = self.read(served.time_named, day, stem)
                if issued_at and self.read(served.heading, issued_at):
                    self.read(served.rows, issued_at)

    def evaluations(self, folder: Path) -> None:
        for stem in self.names(folder):
            self.read(read_evaluation, folder / f"{stem}.json")
            if not is_absent(table := folder / f"{stem}.parquet"):
                self.read(read_scores, table)
        with suppress(LedgerError):  # a folder that cannot be listed is reported above
            for product in stems(folder, LATEST_SUFFIX):
                self.read(read_evaluation, folder / f"{product}{LATEST_SUFFIX}")

    def logs(self, folder: Path, since: datetime) -> None:
        for stem in self.names(folder):
            if stem >= f"{since:%Y-%m-%d}":
                self.read(read_record, folder / f"{stem}.json")
