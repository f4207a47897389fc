"""The same stretch of a real archive, as a Gyre project and as the forecasting peer's inputs."""

import json
import os
import sys
from argparse import ArgumentParser
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from benchmarks.harness import DATA, measure, peer_environment

PEER, PEER_VERSION = "grounded-weather-forecast", "0.4.0"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), 1)
HERE = Path(__file__).parent


def add_peer_option(parser: ArgumentParser) -> ArgumentParser:
    default = os.environ.get("GYRE_PEER_PYTHON", "3.13")
    parser.add_argument("--peer-python", default=default, help="a version, or a path to it")
    return parser


def peer_bin(python: str) -> Path:
    return peer_environment(f"{PEER}=={PEER_VERSION}", python=python)


@dataclass(frozen=True)
class Stretch:
    """The fields after `site` are the converter's options."""

    site: str
    start: str | None = None
    days: int | None = None
    every_hours: int | None = None
    max_lead_hours: int = 384
    train_days: int = 90
    step_days: int = 7

    @property
    def folder(self) -> Path:
        return DATA / "sites" / self.site

    def forecasts(self) -> pl.DataFrame:
        issued = pl.col("issued_at")
        rows = pl.read_parquet(self.folder / "forecasts.parquet")
        rows = rows.filter(pl.col("valid_at") - issued <= timedelta(hours=self.max_lead_hours))
        if self.start:
            rows = rows.filter(issued >= datetime.fromisoformat(self.start).replace(tzinfo=UTC))
        if self.days:
            rows = rows.filter(issued < issued.min() + timedelta(days=self.days))
        if self.every_hours:
            period = issued.dt.truncate(f"{self.every_hours}h")
            rows = rows.filter(issued == issued.min().over("source", period))
        return rows

    def observations(self) -> pl.DataFrame:
        rows = self.forecasts()
        first, last = rows["issued_at"].min() - timedelta(days=1), rows["valid_at"].max()
        readings = pl.read_parquet(self.folder / "observations.parquet")
        return readings.filter(pl.col("time").is_between(first, last))

    def write_project(self, project: Path, without: str = "") -> Path:
        """With one site, which counts as live so that it can be elected on."""
        (sites := project / "sites").mkdir(parents=True)
        self.forecasts().filter(pl.col("source") != without).write_parquet(sites / "f.parquet")
        self.observations().write_parquet(sites / "o.parquet")
        place = json.loads((self.folder / "site.json").read_text())
        site = {key: place[key] for key in ("latitude", "longitude", "elevation_m", "timezone")}
        site["forecasts"] = [{"file": "f.parquet", "kind": "live"}]
        site["observations"] = [{"file": "o.parquet"}]
        (sites / f"{self.site}.yaml").write_text(json.dumps(site))
        return project

    def write_peer_inputs(self, out: Path) -> Path:
        given = {key: value for key, value in asdict(self).items() if value and key != "site"}
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in given.items()]
        measure([sys.executable, HERE / "to_peer_sqlite.py", self.folder, out, *flags])
        return out
