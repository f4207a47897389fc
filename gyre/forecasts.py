"""`gyre.predict`: a site's forecast, in the caller's process."""

import os
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.arrays import TIME
from gyre_kernels.forecast.catalogue import PRODUCTS
from gyre_kernels.forecast.evidence import fingerprint
from gyre_kernels.releases.records import Json
from gyre_resources.core.clock import read_clock
from gyre_resources.core.names import suggest
from gyre_resources.core.project import Project
from gyre_resources.forecast.site import Site, load_site
from gyre_resources.releases.serving import serve
from gyre_resources.releases.times import parse_time

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


class Forecast:
    """A served document. All that `gyre predict --json` prints is an attribute."""

    site: str
    status: str
    reason: str | None
    issued_at: str
    release_ids: list[str]
    minutely: list[Json]
    hourly: list[Json]
    daily: list[Json]
    events: dict[str, list[Json]]

    def __init__(self, document: Json, units: str = "metric") -> None:
        vars(self).update(document)
        self._document, self._units = document, units

    def __repr__(self) -> str:
        return f"<Forecast for {self.site}, issued {self.issued_at}, {self.status}>"

    def __str__(self) -> str:
        from gyre.cli.forecast_text import forecast_text

        return forecast_text(self._document, self._units)

    def as_json(self) -> Json:
        return self._document

    def table(self, product: str = "hourly") -> pl.DataFrame:
        """`valid_at`, and a column for each variable."""
        if product not in PRODUCTS:
            raise InputError(f"there is no product '{product}'", suggest(product, PRODUCTS))
        periods = self._document[product]
        times = pl.Series(
            "valid_at", [datetime.fromisoformat(p["valid_at"]) for p in periods], TIME
        )
        values = pl.DataFrame([period["values"] for period in periods], infer_schema_length=None)
        return pl.DataFrame([times, *values])

    def sample(self, times: Iterable[str | datetime]) -> pl.DataFrame:
        """The hourly values nearest to each time, and nulls where the forecast does not reach."""
        asked = pl.Series("time", [parse_time(time, "times") for time in times], TIME)
        return (
            asked.to_frame()
            .with_row_index()
            .sort("time")
            .join_asof(
                self.table(),
                left_on="time",
                right_on="valid_at",
                strategy="nearest",
                tolerance="1h",
            )
            .sort("index")
            .drop("index")
        )

    def plot(self) -> "Figure":
        from gyre_docs.charts.releases import forecast_chart

        return forecast_chart(self._document, self._units)


def predict(
    site: PathLike | Mapping[str, Any],
    at: str | datetime | None = None,
    *,
    project: PathLike | None = None,
) -> Forecast:
    """The forecast of a site, given by its name, its file, or the file's content as a dict."""
    home, found = _locate(site, project)
    return Forecast(serve(found, home.var, read_clock(), parse_time(at, "at")), found.units)


def _locate(site: PathLike | Mapping[str, Any], project: PathLike | None) -> tuple[Project, Site]:
    home = Project.locate(project)
    if isinstance(site, Mapping):  # it has no name, and so gets a ledger of its own
        name = f"site-{fingerprint([str(Path.cwd()), repr(sorted(site.items()))])[:8]}"
        return home, load_site(Path(f"{name}.yaml"), site)
    path = home.find("sites", site)
    # A site's ledger is in its own project, wherever the caller is working.
    is_named = project or os.environ.get("GYRE_PROJECT")
    if not is_named and path.parent.name == "sites" and path.parent.parent != home.root:
        home = Project.locate(path.parent.parent)
    return home, load_site(path)
