"""All that one day's forecasts need, in a size that does not grow with the site's history.

Methods learn once a day and look back a few weeks. So the first forecast after midnight, or after
the site's files change, reads the whole archive and leaves this for the others. It is a cache:
deleting it changes no forecast.
"""

import pickle
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import RunError
from gyre_kernels.forecast.archive import Archive, digest_rows
from gyre_kernels.forecast.backtest import issue
from gyre_kernels.forecast.catalogue import PRODUCTS, YARDSTICKS, Product
from gyre_kernels.forecast.evidence import fingerprint, training_cutoff
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_kernels.forecast.timeline import LOOKS_BACK
from gyre_resources.core.files import digest_file, write_atomic
from gyre_resources.forecast.fitted import fit, plan_for
from gyre_resources.forecast.origin import first_day
from gyre_resources.forecast.own_methods import own_methods
from gyre_resources.forecast.site import Site

available_at = pl.col("available_at")


@dataclass(frozen=True)
class Briefing:
    recent: Archive  # up to the day's end, for a clock that is set into the archive's past
    learnt_from: str  # the dataset at midnight
    forecasters: dict[Product, Forecaster]
    made_for: object  # the sources and variables that had arrived

    @classmethod
    def of(
        cls, site: Site, var: Path, whole: Archive, issued_at: datetime, fitted: Collection[Product]
    ) -> "Briefing":
        """The products that are not `fitted` get the yardsticks alone."""
        known, midnight = whole.until(issued_at), training_cutoff(issued_at)
        if not known.variables:
            problem = f"no forecast had arrived by {issued_at:%Y-%m-%d %H:%M} UTC"
            remedy = "Check the site's forecasts, or ask for a later time."
            raise RunError(problem, remedy, site.name)

        def forecaster(product: Product) -> Forecaster:
            if product not in fitted:
                return Forecaster(Plan(product, methods=YARDSTICKS), known)
            plan = plan_for(site, product, var)
            return fit(site, known, plan, issued_at, var, with_scores=False)[0].for_issuing()

        forecasters = {product: forecaster(product) for product in PRODUCTS}
        recent = _abridged(whole, midnight - LOOKS_BACK)
        return cls(recent, known.fingerprint(midnight), forecasters, _shape(known))

    def dataset(self, issued_at: datetime) -> str:
        """Names the rows available at that time: midnight's, and those that have come since."""
        known, is_new = self.recent.until(issued_at), available_at > training_cutoff(issued_at)
        since = digest_rows(known.forecasts.filter(is_new), known.observations.filter(is_new))
        return fingerprint([self.learnt_from, since])

    def forecasts(self, issued_at: datetime) -> list[Forecasts]:
        return issue(self.forecasters.values(), self.recent.until(issued_at), issued_at)


def briefing_for(
    site: Site, var: Path, context_id: str, now: datetime, fitted: Collection[Product]
) -> Briefing:
    def key() -> str:
        files = {role: digest_file(path) for role, path in site.files().items()}
        parts = [str(part.relative_to(var)) for part in site.parts(var)]
        days = [str(now.date()), site.generated and str(first_day(site, now, var))]
        code = digest_file(Path(__file__))
        return fingerprint([context_id, code, days, sorted(fitted), files, parts])

    path, before = site.folder(var) / "cache" / "briefing.pickle", key()
    own_methods(site)  # their classes must be there for their state to be revived
    with suppress(Exception), path.open("rb") as file:  # whatever is wrong with it, start afresh
        if pickle.load(file) == before:
            stored: Briefing = pickle.load(file)
            if stored.made_for == _shape(stored.recent.until(now)):
                return stored
    briefing = Briefing.of(site, var, whole_archive(site, var, now), now, fitted)
    with suppress(OSError):
        if key() == before:
            write_atomic(path, pickle.dumps(before) + pickle.dumps(briefing))
    return briefing


def whole_archive(site: Site, var: Path, now: datetime) -> Archive:
    """Up to the end of the day. Its readers are imported here, as most forecasts need none."""
    from gyre_resources.forecast.archives import load_archive

    return load_archive(site, datetime.combine(now.date(), time.max, now.tzinfo), var)


def _shape(archive: Archive) -> object:
    return archive.sources, archive.variables


def _abridged(archive: Archive, start: datetime) -> Archive:
    """The first row of each source and variable stays too, so that each keeps its place."""
    firsts = [pl.col(name).is_not_null().is_first_distinct() for name in archive.variables]
    kept = pl.any_horizontal(available_at >= start, pl.col("source").is_first_distinct(), *firsts)
    return replace(
        archive,
        forecasts=archive.forecasts.filter(kept),
        observations=archive.observations.filter(available_at >= start),
    )
