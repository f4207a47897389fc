"""What a backtest ran under and what it scored: the identity of every score row."""

import hashlib
import json
from datetime import UTC, datetime, time
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from gyre_kernels.forecast.catalogue import Product, SourceKind


def fingerprint(content: object) -> str:
    """A short digest of JSON content, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def training_cutoff(now: datetime) -> datetime:
    """Methods learn once a day, from what was available at midnight UTC."""
    return datetime.combine(now.astimezone(UTC).date(), time(0), UTC)


class Context(BaseModel):
    """Evidence holds only under the context that it was gathered in."""

    model_config = ConfigDict(frozen=True)

    code_version: str
    configuration: str
    sources: tuple[str, ...]
    features: tuple[str, ...]
    truth: dict[str, str]  # each variable's semantics

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.model_dump(mode="json"))


class Evaluation(BaseModel):
    """One product's backtest. The same evidence has the same id, whenever it was made."""

    model_config = ConfigDict(frozen=True)

    format_version: int = 1
    id: str
    product: Product
    status: Literal["completed", "pending", "failed"]  # pending: no case is scored yet
    context: Context
    dataset: str  # the fingerprint of the rows available at the training cutoff
    kind: SourceKind
    window: str  # "expanding", or "rolling-90d"
    methods: tuple[str, ...]
    variables: tuple[str, ...]
    training_cutoff: AwareDatetime
    made_at: AwareDatetime | None = None  # a stamp, kept out of step outputs
    clock_overridden: bool = False
    failure: str | None = None

    @property
    def scores_name(self) -> str:
        return f"{self.product}-{self.window}-{self.id}.parquet"
