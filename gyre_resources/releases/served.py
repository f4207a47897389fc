"""The archive of served documents, and the pointer to the last one.

    served/2026-03-01/060000.parquet    a row for each value, with the heading as metadata
    served/active.json

A document is filed under its issue time in UTC and never changes. Nothing here reads more of the
archive than the days that it was asked about.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import LIVE_WINDOW, Heading, Pointer
from gyre_kernels.releases.records import EARLIEST, LATEST, decode
from gyre_resources.core.files import write_atomic, write_json
from gyre_resources.releases.storage import is_absent, read_bytes, site_folder, stems

if TYPE_CHECKING:  # the planner lists documents, and must not pay for Polars
    import polars as pl

_HEADING_KEY = "gyre.heading"
_DECIMALS = 4  # as forecasts are issued; single precision holds them in half the space


class ServedArchive:
    def __init__(self, var: Path, site_name: str) -> None:
        self.folder = site_folder(var, site_name) / "served"
        self.pointer_path = self.folder / "active.json"

    def path(self, issued_at: datetime) -> Path:
        return self.folder / f"{issued_at.astimezone(UTC):%Y-%m-%d/%H%M%S}.parquet"

    def has(self, issued_at: datetime) -> bool:
        return not is_absent(self.path(issued_at))

    def days(self, start: datetime = EARLIEST, end: datetime = LATEST) -> list[str]:
        first, last = (f"{time.astimezone(UTC):%Y-%m-%d}" for time in (start, end))
        return [day for day in stems(self.folder) if first <= day <= last]

    def issued_on(self, day: str) -> list[datetime]:
        """A file with another name is left to the ledger check, and stops no forecast."""
        times = []
        for stem in stems(self.folder / day, ".parquet"):
            with suppress(LedgerError):
                times.append(self.time_named(day, stem))
        return times

    def time_named(self, day: str, stem: str) -> datetime:
        with suppress(ValueError):
            if len(day + stem) == len("2026-03-01060000"):
                return datetime.fromisoformat(f"{day}T{stem}Z")
        problem, remedy = "its name is not an issue time", "Move it out of the folder."
        raise LedgerError("invalid_clock", problem, remedy, f"{self.folder / day / stem}.parquet")

    def issue_times(self, start: datetime, end: datetime = LATEST) -> list[datetime]:
        """In order, from `start` up to but not including `end`."""
        days = self.days(start, end)
        return [time for day in days for time in self.issued_on(day) if start <= time < end]

    def latest(self, now: datetime) -> Heading | None:
        """The newest forecast that was issued up to now, leaving reconstructions aside."""
        for day in reversed(self.days(end=now)):
            for issued_at in reversed(self.issued_on(day)):
                if issued_at <= now and not (heading := self.heading(issued_at)).reconstructed:
                    return heading
        return None

    def on_trial(self, now: datetime) -> list[datetime]:
        """The documents that the live gate weighs. This hour's have nothing to show yet."""
        hour = now.replace(minute=0, second=0, microsecond=0)
        return self.issue_times(hour - LIVE_WINDOW, hour)

    def heading(self, issued_at: datetime) -> Heading:
        import polars as pl

        path = self.path(issued_at)
        with _reading(path):
            written = pl.read_parquet_metadata(path)[_HEADING_KEY]
        heading = decode(Heading, written.encode(), "unreadable_document", str(path))
        if heading.issued_at != issued_at:
            raise LedgerError(
                "invalid_id", f"it was issued at {heading.issued_at}", place=str(path)
            )
        return heading

    def rows(self, issued_at: datetime, columns: list[str] | None = None) -> "pl.DataFrame":
        import polars as pl

        path = self.path(issued_at)
        with _reading(path):
            rows = pl.read_parquet(path, columns=columns, glob=False, hive_partitioning=False)
        return rows.with_columns(pl.col(pl.Float32).cast(pl.Float64).round(_DECIMALS))

    def add(self, heading: Heading, rows: "pl.DataFrame") -> None:
        """The first writer wins, so read the document back before showing it."""
        import polars as pl

        metadata = {_HEADING_KEY: json.dumps(heading.as_json())}
        single = rows.with_columns(pl.col(pl.Float64).cast(pl.Float32))
        single.write_parquet(written := BytesIO(), statistics=False, metadata=metadata)
        with suppress(FileExistsError):
            write_atomic(self.path(heading.issued_at), written.getvalue(), overwrite=False)

    def pointer(self) -> Pointer | None:
        """None only if it is truly absent."""
        if is_absent(self.pointer_path):
            return None
        written = read_bytes(self.pointer_path, "unreadable_pointer")
        return decode(Pointer, written, "unreadable_pointer", str(self.pointer_path))

    def point_at(self, heading: Heading) -> None:
        pointer = Pointer(
            issued_at=heading.issued_at, release_ids=heading.release_ids, approval=heading.approval
        )
        with suppress(LedgerError):
            if self.pointer() == pointer:
                return
        write_json(self.pointer_path, pointer.as_json())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    from polars.exceptions import PanicException, PolarsError

    try:
        yield
    except (OSError, KeyError, PolarsError, PanicException):
        problem = "it is cut short or cannot be read"
        raise LedgerError("unreadable_document", problem, place=str(path)) from None
