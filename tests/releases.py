"""A small station, and backtests whose winners a test can choose."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl

from gyre_kernels.forecast.catalogue import BUCKETS
from gyre_kernels.forecast.evidence import Evaluation, fingerprint, training_cutoff
from gyre_resources.core.files import atomic_path
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.evaluations import record_evaluation, scores_path
from gyre_resources.forecast.site import load_site
from gyre_resources.releases.ledger import Ledger
from gyre_resources.releases.promotion import promote
from gyre_resources.releases.pruning import prune
from gyre_resources.releases.served import ServedArchive
from gyre_resources.releases.serving import serve

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
START = datetime(2026, 3, 1, tzinfo=UTC)
NOW = START + 2 * DAY + 7 * HOUR
BIASES_C = {"north": 1.0, "south": 1.6, "east": 2.0, "west": 5.0}
METHODS = ("equal_weight", "median", "bias_corrected", "ridge", "source:north", "source:west")
SITE = """\
latitude: 59.3
longitude: 18.1
timezone: Europe/Stockholm
forecasts:
  - {file: forecasts.parquet, kind: live}
observations:
  - {file: observations*.parquet}
"""


def weather(days, reach_h=36):
    """Forecasts and observations of temperature. Every source is too warm, and `west` the most."""
    random = np.random.default_rng(1)
    hours = np.arange(24 * days + reach_h)
    actual = 8 + 4 * np.sin(hours * np.pi / 12) + 5 * np.sin(hours / 17)
    times = pl.Series([START + int(hour) * HOUR for hour in hours])
    issued = np.repeat(np.arange(0, 24 * days, 6), reach_h)
    valid = issued + np.tile(np.arange(1, reach_h + 1), 4 * days)
    forecasts = pl.concat(
        pl.DataFrame(
            {
                "source": source,
                "issued_at": times[issued],
                "valid_at": times[valid],
                "temp_c": actual[valid] + bias + random.normal(0, 0.4, len(valid)),
            }
        )
        for source, bias in BIASES_C.items()
    )
    return forecasts, pl.DataFrame({"time": times, "temp_c": actual}).head(24 * days)


def at(now):
    return Clock(now, overridden=True)


def env(now):
    return {"GYRE_NOW": now.isoformat()}


class Station:
    """A project with one site, `yard`."""

    def __init__(self, root):
        self.root, self.var, self.path = root, root / "var", root / "sites" / "yard.yaml"
        self.folder = self.var / "sites" / "yard"
        self.ledger, self.served = Ledger(self.var, "yard"), ServedArchive(self.var, "yard")

    @classmethod
    def create(cls, root, days=8, settings=""):
        (root / "sites").mkdir(parents=True)
        for name, table in zip(("forecasts", "observations"), weather(days), strict=True):
            table.write_parquet(root / "sites" / f"{name}.parquet")
        station = cls(root)
        station.configure(settings)
        return station

    @property
    def site(self):
        return load_site(self.path)

    def configure(self, settings=""):
        self.path.write_text(SITE + settings)

    def observe(self, name, time, available_at, temp_c):
        row = {"time": [time], "available_at": [available_at], "temp_c": [float(temp_c)]}
        pl.DataFrame(row).write_parquet(self.path.parent / f"observations-{name}.parquet")

    def backtest(self, winner, now=NOW, product="hourly", **changes):
        """File an evaluation of the real dataset, with made-up scores that `winner` wins."""
        site, cutoff = self.site, training_cutoff(now)
        described = {
            "product": product,
            "status": "completed",
            "context": site.context(),
            "dataset": load_archive(site, cutoff, self.var).fingerprint(cutoff),
            "kind": "live",
            "window": "expanding",
            "methods": METHODS,
            "variables": ("temp_c",),
            "training_cutoff": cutoff,
        } | changes
        run = Evaluation(id=fingerprint([winner, repr(described)]), made_at=now, **described)
        with atomic_path(scores_path(self.var, "yard", run)) as draft:
            _scores(product, run.variables, winner, cutoff.date()).write_parquet(draft)
        record_evaluation(self.var, "yard", run, is_latest=True)
        return run

    def promote(self, now=NOW, *runs):
        return promote(self.site, self.var, at(now), runs or None)

    def release(self, winner, now=NOW):
        self.backtest(winner, now)
        return self.promote(now)

    def serve(self, now=NOW, issued_at=None):
        return serve(self.site, self.var, at(now), issued_at)

    def prune(self, now=NOW):
        return prune(self.var, "yard", now)

    def files(self, pattern="**/*"):
        found = (path for path in self.folder.glob(pattern) if path.is_file())
        return {path.relative_to(self.folder): path.read_bytes() for path in found}


def methods_of(document, product="hourly"):
    return {period["methods"]["temp_c"] for period in document[product]}


def _scores(product, variables, winner, today: date):
    keys = ("variable", "bucket", "method", "issued_on", "scored_on", "loss")
    rows = [
        (variable, bucket, method, day, day, 5.0 if method == winner else 10.0)
        for variable in variables
        for bucket in BUCKETS[product]
        for method in METHODS
        for day in (today - back * DAY for back in range(1, 9))
    ]
    table = pl.DataFrame(rows, keys, orient="row")
    return table.with_columns(product=pl.lit(product), cases=10, covered=10)
