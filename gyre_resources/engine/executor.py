"""The one executor: form the key, lock it, reuse or run, and write the record.

Assets, the command line and the Python API all come through here, so they share one cache.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import BaseModel

from gyre_kernels.core.errors import GyreError, RunError
from gyre_resources.core.clock import read_clock
from gyre_resources.core.files import digest_json
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Clock, Job, Json, Result, Step
from gyre_resources.engine.explain import why_it_runs
from gyre_resources.engine.git import gyre_version
from gyre_resources.engine.isolation import Progress, call_here, call_isolated
from gyre_resources.engine.keys import Reading, Recipe, Snapshot
from gyre_resources.engine.locks import locked
from gyre_resources.engine.solver import Solver
from gyre_resources.engine.store import Store

Status = Literal["succeeded", "cached", "failed", "skipped"]


class CheckFailed(RunError):  # noqa: N818
    """A step ran to its end, and a blocking check turned its result down."""

    result: Result


@dataclass(frozen=True)
class Attempt:
    """How a step fared in a run."""

    status: Status
    key: str | None = None
    slot: str | None = None  # where its record is: under its key, unless it cannot be reused
    result: Result | None = None  # a step that failed a blocking check has one too
    error: GyreError | None = None
    cause: str | None = None  # the failed step that it was skipped for
    reasons: Sequence[str] = ()  # why it ran
    duration_s: float = 0.0

    @property
    def ok(self) -> bool:
        return self.status in ("succeeded", "cached")

    @property
    def trouble(self) -> str:
        """Empty if it is ok."""
        return f"it needs {self.cause}, which failed" if self.cause else str(self.error or "")


def silent(message: str) -> None:
    """Progress that nobody watches."""


class Executor:
    """One run: it reads the clock once, and attempts each step at most once."""

    def __init__(
        self,
        project: Project,
        *,
        clock: Clock | None = None,
        progress: Progress = silent,
        device: str = "auto",
        isolate: bool = True,
    ) -> None:
        self.store = Store(project.var)
        self.clock = clock or read_clock()
        self.progress = progress
        self.on_start: Callable[[Step, list[str]], None] = lambda step, reasons: None
        self.attempts: dict[str, Attempt] = {}
        self.stateful: set[str] = set()  # steps that a later one in the same run can make stale
        self.snapshot = Snapshot(self.store)
        self._solver = Solver(self.store, progress, device)
        self._isolate = isolate
        self._slots_met: set[str] = set()

    @contextmanager
    def session(self) -> Iterator["Executor"]:
        """Hold off garbage collection while steps are attempted."""
        self.store.create()
        with locked(self.store.in_use, shared=True):
            yield self
            self.store.digests.save()

    def recipe(self, step: Step, attempts: Mapping[str, Attempt]) -> Recipe:
        """Bind a step to the results of those upstream of it."""
        upstream = {role: r for role, name in step.upstream.items() if (r := attempts[name].result)}
        binding = step.bind(upstream, self.clock)
        if binding.state and binding.cache and step.cache:
            self.stateful.add(step.name)
        return Recipe(
            step,
            binding,
            upstream,
            self._solver.choose(binding.device),
            self.snapshot.code(step.subjects),
            self.snapshot.files(binding.files),
            self.snapshot.tree(binding.work_tree),
        )

    def stored(self, recipe: Recipe) -> Attempt | None:
        """The earlier success that stands in for this recipe, if there is one."""
        if recipe.always_runs or not (record := self.store.reusable(recipe.key)):
            return None
        return Attempt("cached", recipe.key, recipe.key, self.store.result(record, cache_hit=True))

    def attempt(self, step: Step, *, force: bool = False) -> Attempt:
        """Bring a step up to date. Those upstream of it must have been attempted."""
        if step.name not in self.attempts:
            self.attempts[step.name] = skipped(step, self.attempts) or self._try(step, force)
        return self.attempts[step.name]

    def adopt(self, step_name: str, slot: str, *, cache_hit: bool) -> None:
        """Count a success that another process of the same run has had."""
        if (record := self.store.read(slot)) and record["status"] == "succeeded":
            result = self.store.result(record, cache_hit=cache_hit)
            status: Status = "cached" if cache_hit else "succeeded"
            duration_s = 0.0 if cache_hit else record["duration_s"]
            self.attempts[step_name] = Attempt(
                status, result.key, slot, result, duration_s=duration_s
            )

    def stamp(self, code: Reading | None = None) -> Json:
        """What every record says of its making."""
        return {
            "gyre_version": gyre_version(),
            "revision": self.snapshot.revision_of(code) if code else self.snapshot.revision,
            "created_at": self.clock.now.isoformat(),
            "clock_overridden": self.clock.overridden,
        }

    def _try(self, step: Step, force: bool) -> Attempt:
        try:
            recipe = self.recipe(step, self.attempts)
            attempt = None if force else self.stored(recipe)
            attempt = attempt or self._take_turn(recipe, force)
            self.remember(step, attempt)
        except GyreError as error:
            return Attempt("failed", error=error)
        except OSError as error:
            problem = f"cannot store its result: {error.strerror}"
            remedy = "Free some space (`gyre gc`) or mend the permissions, and run again."
            return Attempt("failed", error=RunError(problem, remedy, str(self.store.var)))
        return attempt

    def remember(self, step: Step, attempt: Attempt) -> None:
        """Make this the step's latest record: what later changes are explained against."""
        if attempt.slot:
            if attempt.status == "cached" and attempt.slot not in self._slots_met:
                self.store.count_reuse(attempt.slot)
            self._slots_met.add(attempt.slot)
            self.store.point(step.name, attempt.slot)
            if step.record and attempt.result and (record := self.store.read(attempt.slot)):
                self.store.write_companion(attempt.slot, step.record, record)

    def _take_turn(self, recipe: Recipe, force: bool) -> Attempt:
        waiting = f"{recipe.step.name}: waiting for another run of the same work"
        with locked(self.store.lock_path(recipe.key), lambda: self.progress(waiting)):
            if not force and (attempt := self.stored(recipe)):
                return attempt
            with self._solver.turn_on(recipe.device):
                return self._run(recipe, ["forced"] if force else why_it_runs(recipe, self.store))

    def _run(self, recipe: Recipe, reasons: list[str]) -> Attempt:
        self.on_start(recipe.step, reasons)
        record = self._opening(recipe)
        start = time.perf_counter()
        error = None
        try:
            record |= self._compute(recipe)
        except GyreError as failure:
            error = failure
        record["duration_s"] = time.perf_counter() - start
        slot = self._attribute(recipe, record)
        result = None if error else self.store.result(record, cache_hit=False)
        if result:
            error = _blocked(recipe.step, result)
        if error:
            record |= {"status": "failed", "error": str(error)}
            # Withdrawn first, so that it goes even if the failure cannot be written.
            self.store.record_path(recipe.key).unlink(missing_ok=True)
        self.store.write(slot, record)
        key, duration_s = record["key"], record["duration_s"]
        return Attempt(record["status"], key, slot, result, error, None, reasons, duration_s)

    def _opening(self, recipe: Recipe) -> Json:
        for reading in filter(None, (recipe.code, recipe.tree)):
            self.store.keep_manifest(reading.digest, reading.manifest)
        return {
            "step": recipe.step.name,
            "key": recipe.key,
            "status": "succeeded",
            **self.stamp(recipe.code),
            "code_changed": False,
            **_plain(recipe.ingredients),
        }

    def _compute(self, recipe: Recipe) -> Json:
        step, binding = recipe.step, recipe.binding
        # After an edit only a new process is sure to run the code that the key names.
        isolated = (step.isolated and self._isolate) or recipe.code_may_differ_from_memory
        with self.store.scratch() as folder:
            job = {
                "folder": folder,
                "files": dict(binding.files),
                "state": binding.state,
                "upstream": dict(recipe.upstream),
                "var": self.store.var,
                "clock": self.clock,
                "device": recipe.device,
                "code_version": recipe.code.digest,
            }
            call = call_isolated if isolated else call_here
            arguments = (step.function, binding.inputs, job)
            outcome: Json = call(f"{__name__}:perform", arguments, self.progress)
            files = self.store.keep_files(folder)
        verdicts = {name: verdict["passed"] for name, verdict in outcome["checks"].items()}
        data_version = digest_json([outcome["outputs"], files, verdicts])
        return {**outcome, "files": files, "data_version": data_version}

    def _attribute(self, recipe: Recipe, record: Json) -> str:
        """Look again at what the step read, and decide where its record goes."""
        self.snapshot = Snapshot(self.store)
        later = None
        with suppress(GyreError):
            later = self.recipe(recipe.step, self.attempts)
        if later is None or not recipe.same_reading(later):
            record |= {"key": None, "code_changed": True, "revision_after": self.snapshot.revision}
            self.progress(f"{recipe.step.name}: not cached: code or inputs changed while it ran")
        elif later.key == recipe.key:
            return recipe.key
        # Nor is a step reused that moved its state: should that state return, it must act again.
        return os.urandom(32).hex()


def skipped(step: Step, attempts: Mapping[str, Attempt]) -> Attempt | None:
    """The fate of a step that comes after one that failed."""
    for name in step.parents:
        if name in attempts and not attempts[name].ok:
            return Attempt("skipped", cause=attempts[name].cause or name)
    return None


def run_steps(
    steps: Sequence[Step],
    project: Project,
    *,
    force: bool = False,
    progress: Progress = silent,
    clock: Clock | None = None,
    isolate: bool = False,
) -> dict[str, Result]:
    """Run steps, given in the order of their dependencies, and raise the first failure."""
    results = {}
    with Executor(project, clock=clock, progress=progress, isolate=isolate).session() as executor:
        for step in steps:
            attempt = executor.attempt(step, force=force)
            if attempt.error:
                raise attempt.error
            assert attempt.result
            results[step.name] = attempt.result
    return results


def perform(function: str, inputs: BaseModel, job: Json, progress: Progress) -> Json:
    """Call a step's function, in whichever process this is."""
    return _plain(asdict(resolve_name(function)(inputs, Job(**job, progress=progress))))


def _plain(value: Json) -> Json:
    """As it will be read back, so that a miss and a hit give the same."""

    def from_numpy(array: Any) -> Any:
        return array.tolist()

    return dict(json.loads(json.dumps(value, default=from_numpy)))


def _blocked(step: Step, result: Result) -> GyreError | None:
    for check in step.checks:
        verdict = result.outcome.checks.get(check.name)
        if verdict is None:
            return RunError(f"it gave no verdict for its check '{check.name}'")
        if check.blocking and not verdict.passed:
            error = CheckFailed(f"the check '{check.name}' failed: {verdict.summary}")
            error.result = result
            return error
    return None
