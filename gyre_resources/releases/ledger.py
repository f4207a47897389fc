"""A site's releases and approvals on disk.

    releases/ID.json        content, named by its hash; publishing it approves nothing
    events/00000001.json    approvals, numbered without gaps
    events/00000001.seen    empty; it follows the newest event, whose loss would else not show
    imported/ID.json        another program's releases, byte for byte

No record is ever changed or deleted. There is one commit point: the link that gives a finished
event its name. It fails if the name is taken, so no event is lost even where a lock is ignored.
Writers take turns on the lock; readers need none.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.imported import decode_imported
from gyre_kernels.releases.records import (
    EARLIEST,
    Approval,
    Content,
    Release,
    Standing,
    decode_approval,
    decode_release,
)
from gyre_kernels.releases.snapshot import Snapshot
from gyre_resources.core.files import make_folder, write_atomic, write_json
from gyre_resources.core.steps import Clock
from gyre_resources.releases.storage import is_absent, read_bytes, site_folder, stems

_EVENT_NAME = re.compile(r"(?!0{8})[0-9]{8}")


class Ledger:
    def __init__(self, var: Path, site_name: str) -> None:
        self.folder = site_folder(var, site_name) / "ledger"
        self.events, self.releases, self.imported = (
            self.folder / name for name in ("events", "releases", "imported")
        )

    def snapshot(self, cutoff: datetime | None = None) -> Snapshot:
        def imported() -> Iterator[Release]:
            return map(self.read_imported, stems(self.imported, ".json"))

        return Snapshot(self.sequence(), self.read_approval, self.read_release, imported, cutoff)

    def sequence(self) -> int:
        """The newest event's number. A misnamed file might be that event, and so is an error."""
        return max(map(self.sequence_named, self.event_names()), default=0)

    def event_names(self) -> set[str]:
        """Of the events that are there, and of the newest that ever was."""
        parts = (name.rpartition(".") for name in stems(self.events))
        return {stem for stem, _, suffix in parts if suffix in ("json", "seen")}

    def sequence_named(self, stem: str) -> int:
        if not _EVENT_NAME.fullmatch(stem):
            remedy, place = "Move it out of the folder.", f"{self.events / stem}.json"
            raise LedgerError("invalid_id", "this is not the name of an event", remedy, place)
        return int(stem)

    def read_approval(self, sequence: int) -> Approval:
        path = self._event_path(sequence)
        if is_absent(path):
            raise LedgerError("missing_event", "this event is missing", place=str(path))
        return decode_approval(read_bytes(path, "unreadable_event"), sequence, str(path))

    def read_release(self, release_id: str) -> Release:
        path = self.releases / f"{release_id}.json"
        return decode_release(read_bytes(path, "unreadable_release"), release_id, str(path))

    def read_imported(self, release_id: str) -> Release:
        path = self.imported / f"{release_id}.json"
        return decode_imported(read_bytes(path, "unreadable_release"), str(path))

    @contextmanager
    def locked(self) -> Iterator[Snapshot]:
        """The ledger as it stands, which no other writer moves until the block ends."""
        from filelock import FileLock  # readers should not pay for it

        make_folder(self.folder)
        with FileLock(self.folder / "lock"):
            yield self.snapshot()

    def approve(self, seen: Snapshot, standing: Standing, clock: Callable[[], Clock]) -> Approval:
        """Publish the content, then commit the event that follows `seen` and names it."""
        release, is_new = self._publish(standing.content, clock())
        again = not is_new and seen.ever_approved(release.id)
        previous = seen.current.visible_at if seen.current else EARLIEST
        committed = clock()
        approval = Approval(
            sequence=seen.sequence + 1,
            release_id=release.id,
            outcome="reapproved" if again else "approved",
            approved_at=committed.now,
            visible_at=max(committed.now, release.published_at, previous),
            clock_overridden=committed.overridden,
            demotions=standing.demotions,
        )
        try:
            write_json(self._event_path(approval.sequence), approval.as_json(), overwrite=False)
        except FileExistsError:
            problem = f"another promotion has written event {approval.sequence} meanwhile"
            remedy = "Promote again, and check that this file system honours locks."
            raise LedgerError("stale_snapshot", problem, remedy, str(self.events)) from None
        with suppress(OSError):
            self._event_path(approval.sequence).with_suffix(".seen").touch()
            self._event_path(seen.sequence).with_suffix(".seen").unlink()
        return approval

    def keep_imported(self, release_id: str, written: bytes) -> bool:
        """Whether the release is new here. One that is known is left as it is."""
        try:
            write_atomic(self.imported / f"{release_id}.json", written, overwrite=False)
        except FileExistsError:
            return False
        return True

    def _publish(self, content: Content, clock: Clock) -> tuple[Release, bool]:
        release = Release(
            id=fingerprint(content.as_json()),
            published_at=clock.now,
            clock_overridden=clock.overridden,
            content=content,
        )
        try:
            write_json(self.releases / f"{release.id}.json", release.as_json(), overwrite=False)
        except FileExistsError:
            return self.read_release(release.id), False
        return release, True

    def _event_path(self, sequence: int) -> Path:
        return self.events / f"{sequence:08}.json"
