"""The unit of work. Cases, sites and pipelines all become steps, and one executor runs them.

Describing a step is cheap: code is named as ``"module:function"`` and imported only to run it,
so a plan needs neither Dagster nor a numerical library.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

Json = dict[str, Any]
Device = Literal["cpu", "gpu"]
DeviceChoice = Literal["auto", "cpu", "gpu"]


@dataclass(frozen=True)
class Clock:
    """The time of a run, read once."""

    now: datetime
    overridden: bool = False  # by GYRE_NOW; whatever is written under it says so


@dataclass(frozen=True)
class Verdict:
    """How one of a step's checks came out."""

    passed: bool
    summary: str
    details: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """What a step's function returns, beside the files that it wrote."""

    outputs: Json  # with the files, these make the data version
    stamps: Json = field(default_factory=dict)  # timings and the like: recorded, never digested
    checks: Mapping[str, Verdict] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """A success in the store."""

    key: str | None  # None if code or inputs changed while it ran
    data_version: str
    folder: Path
    outcome: Outcome
    provenance: Json  # gyre_version, revision, code_version, device, created_at, duration_s, ...
    cache_hit: bool


@dataclass(frozen=True)
class Binding:
    """What a step reads this time. All of it goes into the key."""

    inputs: BaseModel
    files: Mapping[str, Path] = field(default_factory=dict)  # keyed by role and bytes, not by path
    # Such as the issue time or the ledger's sequence. It may move as the step runs. What the clock
    # has moved, it does not move back.
    state: Json = field(default_factory=dict)
    device: DeviceChoice | None = None  # None: the step has no use for one
    work_tree: Path | None = None  # it may read anything in the git work tree around this folder
    cache: bool = True  # False: this time it reads what it cannot name, as a poll that is due


@dataclass(frozen=True)
class Job:
    """What a step's function is given beside its inputs."""

    folder: Path  # empty; what is written here is stored with the result
    files: Mapping[str, Path]
    state: Json
    upstream: Mapping[str, Result]
    var: Path
    clock: Clock
    device: Device
    code_version: str
    progress: Callable[[str], None]


@dataclass(frozen=True)
class Check:
    """A verdict that a step always gives, shown as an asset check."""

    name: str
    description: str
    blocking: bool


@dataclass(frozen=True)
class Step:
    name: str  # the asset key, such as "cases/cylinder/solve"; not part of the cache key
    kind: str
    description: str
    function: str  # (inputs, Job) -> Outcome
    subjects: tuple[str, ...]  # the source that its code version digests
    bind: Callable[[Mapping[str, Result], Clock], Binding]  # given the upstream results
    upstream: Mapping[str, str] = field(default_factory=dict)  # role -> step name
    checks: tuple[Check, ...] = ()
    plot: str | None = None  # (Outcome, folder) -> Figure, drawn outside the key
    isolated: bool = False
    wants_gpu: bool = False  # it would use one, so it queues for the workers that have one
    cache: bool = True
    after: tuple[str, ...] = ()  # steps that go first if they are in the run; it needs none of them
    record: str | None = None  # a further record, such as "result.json", of outputs and stamps
    present: Callable[[Result], Json] = attrgetter("outcome.outputs")  # its outputs, for users

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.upstream.values(), *self.after)


@dataclass(frozen=True)
class StageType:
    """What a pipeline's `uses` names: a step, but for its name and its options."""

    options: type[BaseModel]  # the keys under `with`
    bind: Callable[[Any, Path], Binding]  # given the options and the folder of their file
    description: str
    function: str
    subjects: tuple[str, ...]
    checks: tuple[Check, ...] = ()
    plot: str | None = None
    isolated: bool = False
    wants_gpu: bool = False
    record: str | None = None
    present: Callable[[Result], Json] = attrgetter("outcome.outputs")
    # The keys that `present` will give, nested, with None where anything may follow. It is given
    # what `bind` is, and lets a mistyped reference be refused before anything runs.
    outline: Callable[[Any, Path], Json | None] = lambda options, folder: None

    def step(
        self, name: str, kind: str, bind: Callable[[Mapping[str, Result], Clock], Binding]
    ) -> Step:
        return Step(
            name,
            kind,
            self.description,
            self.function,
            self.subjects,
            bind,
            checks=self.checks,
            plot=self.plot,
            isolated=self.isolated,
            wants_gpu=self.wants_gpu,
            record=self.record,
            present=self.present,
        )
