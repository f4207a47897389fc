"""The ledger's records, and how their bytes are decoded. This is a released format.

Fields may be added, and a reader accepts those that it does not know. Any other change takes a
new format number, which earlier readers refuse.
"""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from gyre_kernels.forecast.catalogue import EQUAL_WEIGHT, Product, Slice
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.diagnostics import Kind, LedgerError

FORMAT = 1
EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)

Json = dict[str, Any]


def _parse_instant(written: object) -> datetime:
    try:
        instant = datetime.fromisoformat(written) if isinstance(written, str) else written
    except ValueError:
        instant = None
    if isinstance(instant, datetime) and instant.tzinfo and EARLIEST <= instant < LATEST:
        return instant.astimezone(UTC)
    raise PydanticCustomError("invalid_clock", "not a time with a zone, from 1970 to 8999")


Instant = Annotated[datetime, BeforeValidator(_parse_instant)]
ReleaseId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


def slice_name(product: str, variable: str, bucket: str) -> str:
    return f"{product}.{variable}.{bucket}"


def slice_of(name: str) -> Slice:
    product, variable, bucket = name.split(".", 2)
    return Slice(cast(Product, product), variable, bucket)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json")

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Choice(Record):
    """The method that serves one slice, and the evaluation run that earned it the place."""

    method: str
    evaluation_id: str | None
    source_kind: str | None
    dataset: str | None
    context_id: str | None
    training_cutoff: Instant | None
    cases: int | None = None
    scores: dict[str, float] = {}  # each eligible method's mean loss in that run
    p_value: float | None = None  # of having been no better than the best reference
    legacy_context_missing: bool = False

    @property
    def runner_up(self) -> str | None:
        others = sorted(self.scores.keys() - {self.method})
        return min(others, key=self.scores.__getitem__, default=None)

    @property
    def skill(self) -> float | None:
        """The share of the equal-weight blend's loss that it saved in that run."""
        own, blend = self.scores.get(self.method), self.scores.get(EQUAL_WEIGHT)
        return round(1 - own / blend, 4) if blend and own is not None else None


class Content(Record):
    """All that a release's id is the hash of."""

    choices: dict[str, Choice] = {}  # by slice
    contexts: dict[str, Json] = {}  # by id

    @property
    def decision(self) -> dict[str, tuple[str, str | None]]:
        return {name: (c.method, c.context_id) for name, c in self.choices.items()}

    @property
    def evaluation_ids(self) -> list[str]:
        return sorted({c.evaluation_id for c in self.choices.values() if c.evaluation_id})

    @property
    def training_cutoff(self) -> datetime | None:
        """The latest of the slices', and unknown if any of theirs is."""
        known = [c.training_cutoff for c in self.choices.values() if c.training_cutoff]
        return max(known, default=None) if len(known) == len(self.choices) else None


class Release(Record):
    format: int = FORMAT
    id: ReleaseId
    published_at: Instant
    clock_overridden: bool = False
    approval_required: bool = True
    content: Content


class Demotion(Record):
    """A method that failed the live gate on a slice. It outlasts a change of context."""

    slice: str
    method: str
    since: Instant
    evaluation_id: str  # the newest at the time, on which the slice is not elected again


class Approval(Record):
    """The event that puts a release in service."""

    format: int = FORMAT
    sequence: int
    release_id: ReleaseId
    outcome: Literal["approved", "reapproved"]
    approved_at: Instant
    visible_at: Instant | None = None
    clock_overridden: bool = False
    demotions: tuple[Demotion, ...] = ()  # all that still count, not only this event's


class Standing(Record):
    """What a promotion starts from, and what it leaves."""

    content: Content = Field(default_factory=Content)
    demotions: tuple[Demotion, ...] = ()


R = TypeVar("R", bound=BaseModel)


def parse_object(written: bytes, unreadable: Kind, place: str) -> Json:
    try:
        fields = json.loads(written)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise LedgerError(unreadable, "it is cut short or is not a JSON object", place=place)
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise LedgerError("newer_format", f"it is in format {version}", "Upgrade Gyre.", place)
    return fields


def validate(model: type[R], fields: Json, unreadable: Kind, place: str) -> R:
    try:
        return model.model_validate(fields)
    except ValidationError as failure:
        error = failure.errors()[0]
    kinds: dict[str, Kind] = {
        "invalid_clock": "invalid_clock",
        "string_pattern_mismatch": "invalid_id",
    }
    field = ".".join(map(str, error["loc"]))
    raise LedgerError(kinds.get(error["type"], unreadable), f"{field}: {error['msg']}", place=place)


def decode(model: type[R], written: bytes, unreadable: Kind, place: str) -> R:
    return validate(model, parse_object(written, unreadable, place), unreadable, place)


def decode_approval(written: bytes, sequence: int, place: str) -> Approval:
    approval = decode(Approval, written, "unreadable_event", place)
    if approval.sequence != sequence:
        raise LedgerError("invalid_id", f"it holds event {approval.sequence}", place=place)
    return approval


def decode_release(written: bytes, release_id: str, place: str) -> Release:
    fields = parse_object(written, "unreadable_release", place)
    release = validate(Release, fields, "unreadable_release", place)
    # The content is hashed as written, with whatever fields a later version has added to it.
    if not release.id == release_id == fingerprint(fields["content"]):
        raise LedgerError("invalid_id", "its content does not hash to its name", place=place)
    return release
