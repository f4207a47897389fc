"""The forecasts in service, held ready to send: a request costs two `stat` calls and a copy."""

import asyncio
import gzip
import hashlib
import time
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from pydantic_core import to_json

from gyre_kernels.service.summary import flat_summary
from gyre_resources.core.clock import read_clock
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json
from gyre_resources.forecast.site import load_site
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.serving import serve
from gyre_resources.service.refusals import file_named

HELD_S = 60  # new readings wait this long at most; a new release or site file does not wait
FAILURE_HELD_S = 2


class Encoded:
    """An answer that is sent many times."""

    def __init__(self, value: Json) -> None:
        self.value, self.body = value, to_json(value, inf_nan_mode="null")

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.body, 5, mtime=0)

    @cached_property
    def tag(self) -> str:
        return f'W/"{hashlib.sha256(self.body).hexdigest()[:24]}"'


class Issue:
    def __init__(self, document: Json) -> None:
        self.whole, self.summary = Encoded(document), Encoded(flat_summary(document))
        self.first_hours = lru_cache(8)(
            lambda hours: Encoded(document | {"hourly": document["hourly"][:hours]})
        )


@dataclass
class _Held:
    issue: asyncio.Future[Issue]
    watched: tuple[Path, ...]
    marks: list[tuple[int, int] | None]
    until_s: float = float("inf")


class Forecasts:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._held: dict[str, _Held] = {}
        self._turn = Lock()  # fitting takes a core and much memory

    async def current(self, site: str) -> Issue:
        """Callers that come while it is being issued wait for that same one."""
        held = self._held.get(site)
        if not (held and time.monotonic() < held.until_s and _marks(held.watched) == held.marks):
            held = self._held[site] = self._hold(site)
        if not held.issue.done():
            await asyncio.wait([held.issue])
        if error := held.issue.exception():
            raise error.with_traceback(None)
        return held.issue.result()

    def issue(self, site: str, at: datetime | None = None) -> Issue:
        found = load_site(file_named(self._project, "sites", site))
        with self._turn:
            return Issue(serve(found, self._project.var, read_clock(), at))

    def _hold(self, site: str) -> _Held:
        watched = (file_named(self._project, "sites", site), Ledger(self._project.var, site).events)
        marks = _marks(watched)
        held = _Held(asyncio.create_task(asyncio.to_thread(self.issue, site)), watched, marks)

        def start_ageing(issue: asyncio.Future[Issue]) -> None:
            failed = issue.cancelled() or issue.exception()
            held.until_s = time.monotonic() + (FAILURE_HELD_S if failed else HELD_S)

        held.issue.add_done_callback(start_ageing)
        return held


def _marks(paths: tuple[Path, ...]) -> list[tuple[int, int] | None]:
    def mark(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_ctime_ns, status.st_size

    return list(map(mark, paths))
