"""What a served document says about itself, and the pointer to the last one. A released format."""

from datetime import timedelta
from typing import Literal

from pydantic import Field

from gyre_kernels.releases.records import FORMAT, Instant, Json, Record, ReleaseId

MIN_DAYS = 7  # of cases, before any method is elected and a document can be ready
LIVE_WINDOW = timedelta(days=14)  # how long a document is evidence for the live gate


class Heading(Record):
    """All of a document but its values."""

    format: int = FORMAT
    site: str
    timezone: str
    issued_at: Instant
    status: Literal["ready", "degraded"]
    reason: str | None = None  # why it is degraded
    diagnostics: list[Json] = Field(default_factory=list)
    release_ids: list[ReleaseId] = Field(default_factory=list)
    approval: int | None = None
    dataset: str
    context_id: str
    basis: str  # a digest of all that it was made from but the time
    reconstructed: bool = False
    generated: bool = False
    clock_overridden: bool = False
    events: dict[str, list[Json]] = Field(default_factory=dict)
    exposures: dict[str, Json] = Field(default_factory=dict)  # of the named points
    attribution: tuple[str, ...] = ()  # the credit that the providers' licences ask for

    @property
    def is_live_evidence(self) -> bool:
        return self.status == "ready" and not self.reconstructed


class Pointer(Record):
    """What the last document served here used. With no releases, nothing is active."""

    format: int = FORMAT
    issued_at: Instant | None = None
    release_ids: list[ReleaseId]
    approval: int | None = None
