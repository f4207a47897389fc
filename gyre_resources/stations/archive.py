"""What has been polled or uploaded for a site. A missed poll can never be had again.

A row that is here stays here: a correction is a further row, and a repeat adds nothing. Each append
is one immutable Parquet part. A month's parts are folded into one, which is safely on disk before
they go, so years of polls are a few dozen files.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from io import BytesIO
from itertools import groupby
from pathlib import Path

import polars as pl
from filelock import FileLock

from gyre_kernels.core.errors import RunError
from gyre_kernels.stations.times import TIME
from gyre_kernels.stations.units import QUANTITIES
from gyre_resources.core.files import make_folder, write_atomic
from gyre_resources.stations.feeds import Feed
from gyre_resources.stations.parts import STAMP, feed_folder, newest_arrival, parts_in

MOST_LOOSE_PARTS = 48
RUN_REMEMBERED = timedelta(days=7)  # a model that is stuck must not look fresh

available_at, issued_at = pl.col("available_at"), pl.col("issued_at")


class FeedArchive:
    def __init__(self, site_folder: Path, feed: Feed) -> None:
        self.folder = feed_folder(site_folder, feed)
        self._lock = FileLock(self.folder / ".lock")

    def read(self) -> pl.DataFrame:
        """Every row. After a crash some may be there twice."""
        if not self.folder.is_dir():
            return pl.DataFrame()
        with self._lock:
            return _read(parts_in(self.folder))

    def append_observations(self, readings: pl.DataFrame, received_at: datetime | None) -> int:
        """Keep those of the readings that are new or changed, and count them.

        `readings` has `time` and any of QUANTITIES, in metric units. History that is fetched
        afterwards has no `received_at`: it states its own `available_at`, and only fills gaps.
        """
        if unknown := set(readings.columns) - {"time", "available_at", *QUANTITIES}:
            raise ValueError(f"not quantities: {sorted(unknown)}")
        if received_at:
            arrival = pl.lit(received_at.replace(microsecond=0), TIME)
            readings = readings.with_columns(available_at=pl.max_horizontal(arrival, "time"))
        rows = _typed(readings).unique("time", keep="last", maintain_order=True)

        def unseen(held: pl.DataFrame) -> pl.DataFrame:
            compared = ["time", *(n for n in rows.columns if n in QUANTITIES and received_at)]
            latest = held.sort(available_at, maintain_order=True).unique("time", keep="last")
            return rows.join(latest, compared, "anti", nulls_equal=True, maintain_order="left")

        return self._append(rows, pl.col("time").min(), unseen)

    def append_run(self, source: str, run: pl.DataFrame, received_at: datetime) -> int:
        """Keep a forecast's hours to come, unless the source's last forecast said the same."""
        arrival = pl.lit(received_at.replace(microsecond=0), TIME)
        stamped = run.with_columns(source=pl.lit(source), issued_at=arrival, available_at=arrival)
        rows = _typed(stamped).filter(pl.col("valid_at") > arrival)

        def unseen(held: pl.DataFrame) -> pl.DataFrame:
            own = held.filter(pl.col("source") == source, issued_at <= arrival)
            last = own.filter(issued_at == issued_at.max())
            same = rows.join(last, run.columns, "anti", nulls_equal=True).is_empty()
            return rows.clear() if same else rows

        return self._append(rows, issued_at.min() - RUN_REMEMBERED, unseen)

    def append_forecasts(self, forecasts: pl.DataFrame) -> int:
        """Keep backfilled rows, which state their own times, unless they are held already."""
        rows, keys = _typed(forecasts), ["source", "issued_at", "valid_at"]
        return self._append(
            rows,
            available_at.min(),
            lambda held: rows.join(held, keys, "anti", maintain_order="left"),
        )

    def _append(
        self, rows: pl.DataFrame, since: pl.Expr, unseen: Callable[[pl.DataFrame], pl.DataFrame]
    ) -> int:
        if rows.is_empty():
            return 0
        make_folder(self.folder)
        with self._lock:
            start, held = rows.select(since).item(), [rows.clear()]
            for part in parts_in(self.folder):
                if newest_arrival(part) >= start:
                    with suppress(RunError):  # a damaged part must not cost new rows too
                        held.append(_read([part]).filter(available_at >= start))
            new = unseen(pl.concat(held, how="diagonal"))
            for _, month in new.group_by(available_at.dt.truncate("1mo")):
                self._write(month)
            self._fold()
        return len(new)

    def _write(self, rows: pl.DataFrame) -> None:
        content = BytesIO()
        rows.write_parquet(content)
        stamp = f"{rows.select(available_at.max()).item():{STAMP}}"
        taken = [int(part.name.split("-")[1]) for part in self.folder.glob(f"{stamp}-*")]
        digest = hashlib.sha256(content.getvalue()).hexdigest()[:12]
        name = f"{stamp}-{max(taken, default=0) + 1:04}-{digest}.parquet"
        write_atomic(self.folder / name, content.getvalue())

    def _fold(self) -> None:
        months = [list(parts) for _, parts in groupby(parts_in(self.folder), lambda p: p.name[:6])]
        for parts in months:
            if len(parts) > (MOST_LOOSE_PARTS if parts is months[-1] else 1):
                with suppress(RunError):
                    self._write(_read(parts).unique(keep="last", maintain_order=True))
                    for part in parts:
                        part.unlink()


def _typed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pl.selectors.datetime().cast(TIME),
        (pl.selectors.numeric() | pl.selectors.by_dtype(pl.Null)).cast(pl.Float32),
    )


def _read(parts: list[Path]) -> pl.DataFrame:
    tables = [pl.DataFrame()]
    for part in parts:
        content = part.read_bytes()
        if not hashlib.sha256(content).hexdigest().startswith(part.stem.rpartition("-")[2]):
            remedy = "Restore it from a backup, or move it away to go on without its rows."
            raise RunError("this part of the archive is damaged", remedy, str(part))
        tables.append(pl.read_parquet(content))
    return pl.concat(tables, how="diagonal")
