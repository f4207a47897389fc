"""One view of a ledger: one cutoff, one validation and one ordering, for every reader.

Events are numbered from 1 without gaps and never change, so the highest number fixes the whole
view. Records are decoded when first needed, and serving the present needs two, however long the
history. A record that cannot be verified raises `LedgerError`; nothing older takes its place.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property

from gyre_kernels.releases.records import EARLIEST, Approval, Release, Standing


@dataclass(frozen=True)
class Approved:
    """A release as one approval put it in service."""

    release: Release
    approval: Approval | None  # None: imported, and so approved by having been published
    visible_at: datetime


class Snapshot:
    def __init__(
        self,
        sequence: int,
        read_approval: Callable[[int], Approval],
        read_release: Callable[[str], Release],
        read_imported: Callable[[], Iterable[Release]],
        cutoff: datetime | None = None,
    ) -> None:
        """With no `cutoff` it shows the present, in which no clock plays a part."""
        self.sequence, self.cutoff = sequence, cutoff
        self.approval, self.release = cache(read_approval), cache(read_release)
        self._read_imported = read_imported

    @cached_property
    def current(self) -> Approved | None:
        """What may be served, which an imported release never is."""
        return next(self.approvals(), None)

    @property
    def standing(self) -> Standing:
        if not (self.current and self.current.approval):
            return Standing()
        content, demotions = self.current.release.content, self.current.approval.demotions
        return Standing(content=content, demotions=demotions)

    def approvals(self) -> Iterator[Approved]:
        """Newest first."""
        for sequence in range(self.sequence, 0, -1):
            approval, visible_at = self.approval(sequence), self._visible_at(sequence)
            if self._sees(approval.approved_at) and self._sees(visible_at):
                release = self.release(approval.release_id)
                if self._sees(release.published_at):
                    yield Approved(release, approval, visible_at)

    def history(self) -> Iterator[Approved]:
        """Newest first, and any approval outranks all imported releases."""
        yield from self.approvals()
        yield from self._imported

    def current_since(self, start: datetime) -> Iterator[Approved]:
        """Each release that has been current at some time from `start` on."""
        for approved in self.history():
            yield approved
            if approved.visible_at <= start:
                return

    def ever_approved(self, release_id: str) -> bool:
        sequences = range(self.sequence, 0, -1)
        return any(self.approval(sequence).release_id == release_id for sequence in sequences)

    @cached_property
    def _imported(self) -> list[Approved]:
        seen = [release for release in self._read_imported() if self._sees(release.published_at)]
        seen.sort(key=lambda release: (release.published_at, release.id), reverse=True)
        return [Approved(release, None, release.published_at) for release in seen]

    def _sees(self, instant: datetime) -> bool:
        return self.cutoff is None or instant <= self.cutoff

    def _visible_at(self, sequence: int) -> datetime:
        """As recorded, or else derived from the events before it."""
        latest = EARLIEST
        for approval in map(self.approval, range(sequence, 0, -1)):
            if approval.visible_at:
                return max(latest, approval.visible_at)
            published_at = self.release(approval.release_id).published_at
            latest = max(latest, approval.approved_at, published_at)
        return latest
