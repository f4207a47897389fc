"""The queue of jobs, in `var/service/jobs`.

    ID/job.json       the request and how it stands
    ID/result.json    what the command would have printed

A job is on disk before its caller hears of it, and its result before it counts as finished. So
whatever is unfinished at a start is simply queued again, and the cache spares what was done.
"""

import logging
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from threading import RLock
from typing import Literal

from pydantic import BaseModel, ValidationError

from gyre_kernels.core.errors import GyreError, RunError
from gyre_resources.core.clock import read_clock
from gyre_resources.core.files import write_atomic
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json
from gyre_resources.service.processes import Worker
from gyre_resources.service.refusals import BusyError, NotFoundError, Problem
from gyre_resources.service.settings import Limits

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
MOST_CRASHES = 3  # a job that takes the service down must not do so for ever
PROGRESS_LINES = 20

log = logging.getLogger("gyre")


class JobRecord(BaseModel):
    format_version: Literal[1] = 1
    id: str
    kind: str
    status: Status = "queued"
    submitted_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    clock_overridden: bool = False
    crashes: int = 0
    dagster_run_ids: list[str] = []
    progress: list[str] = []
    error: Problem | None = None


class StoredJob(JobRecord):
    request: Json


@dataclass(frozen=True)
class Order:
    """What a worker is sent."""

    project: Project
    allow_shell: bool
    job: StoredJob


@dataclass(frozen=True)
class Conclusion:
    """What it sends back. A pipeline that failed has a result too."""

    result: bytes | None = None
    error: Problem | None = None
    run_ids: list[str] = field(default_factory=list)


@dataclass
class _Entry:
    record: JobRecord
    finished: Future[None] = field(default_factory=Future)
    cancelled: bool = False


class Jobs:
    def __init__(self, project: Project, limits: Limits, allow_shell: bool, worker: str) -> None:
        self.on_finish: Callable[[JobRecord], None] = lambda record: None
        self._folder = project.var / "service" / "jobs"
        self._project, self._limits, self._allow_shell = project, limits, allow_shell
        self._worker_module = worker
        self._entries: dict[str, _Entry] = {}  # oldest first
        self._lock = RLock()
        self._closing = False
        self._lanes = ThreadPoolExecutor(limits.workers, "job")
        self._idle = [Worker(worker)]

    def resume(self) -> None:
        for path in sorted(self._folder.glob("*/job.json")):
            try:
                record = JobRecord.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                log.warning("%s cannot be read, and is left as it is", path)
                continue
            entry = _Entry(record)
            with self._lock:
                self._entries[record.id] = entry
            crashes = record.crashes + (record.status == "running")
            if record.finished_at:
                entry.finished.set_result(None)
            elif crashes >= MOST_CRASHES:
                error = RunError(f"the service died {crashes} times under it", "Make it smaller.")
                self._finish(entry, "failed", Problem.of(error))
            else:
                self._update(entry, status="queued", crashes=crashes)
                self._lanes.submit(self._run, entry)

    def close(self) -> None:
        """Interrupt what is running, and leave it queued for the next start."""
        self._closing = True
        self._lanes.shutdown(cancel_futures=True)
        for worker in self._idle:
            worker.close()

    def submit(self, kind: str, request: Json) -> JobRecord:
        clock = read_clock()
        with self._lock:
            if self._closing or self.counts()["queued"] >= self._limits.queued_jobs:
                problem = f"the queue is full: {self._limits.queued_jobs} jobs are waiting"
                raise BusyError(problem, "Try again later, or cancel some.")
            record = JobRecord(
                id=f"{time.time_ns():016x}{os.urandom(4).hex()}",
                kind=kind,
                submitted_at=clock.now,
                clock_overridden=clock.overridden,
            )
            self._write(record, request)
            entry = self._entries[record.id] = _Entry(record)
            self._lanes.submit(self._run, entry)
        return record

    def cancel(self, job_id: str) -> None:
        with self._lock:
            entry = self._entry(job_id)
            entry.cancelled = True
            if entry.record.status == "queued":
                self._finish(entry, "cancelled")

    def record(self, job_id: str) -> JobRecord:
        return self._entry(job_id).record

    def finished(self, job_id: str) -> Future[None]:
        return self._entry(job_id).finished

    def records(self) -> list[JobRecord]:
        """Newest first."""
        return [entry.record for entry in reversed(self._entries.copy().values())]

    def counts(self) -> Counter[str]:
        return Counter(record.status for record in self.records())

    def result_path(self, job_id: str) -> Path:
        record, path = self.record(job_id), self._folder / job_id / "result.json"
        if not record.finished_at:
            raise RunError(f"the job is still {record.status}", "Wait for it to finish.")
        if not path.is_file():
            cause = record.error.problem if record.error else f"it was {record.status}"
            raise RunError(f"the job has no result: {cause}", "Submit it again.")
        return path

    def _entry(self, job_id: str) -> _Entry:
        if entry := self._entries.get(job_id):
            return entry
        remedy = f"The last {self._limits.kept_jobs:,} are kept."
        raise NotFoundError(f"there is no job {job_id!r:.80}", remedy)

    def _run(self, entry: _Entry) -> None:
        try:
            with self._lock:
                if entry.cancelled or self._closing:
                    return
                job = self._update(entry, status="running", started_at=read_clock().now)
            self._conclude(entry, self._perform(entry, job))
        except GyreError as error:
            self._finish(entry, "failed", Problem.of(error))
        except Exception as error:  # such as a full disk; the pool would swallow it
            log.exception("job %s", entry.record.id)
            self._finish(entry, "failed", Problem.of(RunError(f"it broke off: {error}")))

    def _perform(self, entry: _Entry, job: StoredJob) -> Conclusion | None:
        deadline_s = time.monotonic() + self._limits.job_time_s

        def progress(line: str) -> None:
            entry.record.progress = [*entry.record.progress, line][-PROGRESS_LINES:]

        def must_stop() -> bool:
            return entry.cancelled or self._closing or time.monotonic() > deadline_s

        worker = self._take_worker()
        try:
            order = Order(self._project, self._allow_shell, job)
            conclusion: Conclusion | None = worker.perform(order, progress, must_stop)
        except BaseException:
            worker.close()
            raise
        if worker.is_alive:
            self._idle.append(worker)
        return conclusion

    def _take_worker(self) -> Worker:
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).is_alive:
                    return worker
                worker.close()
        return Worker(self._worker_module)

    def _conclude(self, entry: _Entry, conclusion: Conclusion | None) -> None:
        if conclusion:
            if conclusion.result:
                write_atomic(self._folder / entry.record.id / "result.json", conclusion.result)
            entry.record.dagster_run_ids = conclusion.run_ids
            self._finish(entry, "failed" if conclusion.error else "succeeded", conclusion.error)
        elif entry.cancelled:
            self._finish(entry, "cancelled")
        elif self._closing:
            self._update(entry, status="queued")
        else:
            problem = f"it was stopped at the limit of {self._limits.job_time_s:g} s"
            raise RunError(problem, "Make it smaller, or raise the service's --job-time.")

    def _finish(self, entry: _Entry, status: Status, error: Problem | None = None) -> None:
        try:
            self._update(entry, status=status, error=error, finished_at=read_clock().now)
        except (OSError, ValidationError):
            log.exception("job %s cannot be recorded", entry.record.id)
        log.info("job %s (%s) %s", entry.record.id, entry.record.kind, status)
        self.on_finish(entry.record)
        with self._lock:
            finished = [record for record in self.records() if record.finished_at]
            for old in finished[self._limits.kept_jobs :]:
                if old is not entry.record:
                    del self._entries[old.id]
                    shutil.rmtree(self._folder / old.id, ignore_errors=True)
        entry.finished.set_result(None)

    def _update(self, entry: _Entry, **changes: object) -> StoredJob:
        """Requests stay on disk: a thousand of them may be large."""
        changed = entry.record.model_copy(update=changes)
        try:
            path = self._folder / changed.id / "job.json"
            return self._write(changed, StoredJob.model_validate_json(path.read_bytes()).request)
        finally:
            entry.record = changed

    def _write(self, record: JobRecord, request: Json) -> StoredJob:
        job = StoredJob(**dict(record), request=request)
        write_atomic(self._folder / record.id / "job.json", job.model_dump_json(indent=1))
        return job
