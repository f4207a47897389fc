"""Fetches the past: Open-Meteo's previous runs, and an airport's reports from the Iowa Mesonet.

It goes newest first and keeps each piece as it comes, so one that is cut short can be resumed.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.polling import replies
from gyre_kernels.stations.exports import NoReadingsError, Settings
from gyre_kernels.stations.sheets import read_export
from gyre_resources.core.documents import display_path
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.site import Site
from gyre_resources.polling.endpoints import Request, url_of, why_not
from gyre_resources.polling.http import Reply, ServiceError, Session
from gyre_resources.polling.poll import Report, ask_open_meteo
from gyre_resources.stations.archive import FeedArchive
from gyre_resources.stations.feeds import ForecastFeed

RUN_DAYS_AT_ONCE, REPORT_DAYS_AT_ONCE = 28, 366
# Open-Meteo allows 600 calls a minute and 5,000 an hour. The rest is left for polling.
CALLS_A_SECOND, MOST_CALLS = 8, 4000
IEM_PAUSE_S = 1.0
IEM_COLUMNS = "tmpf,dwpf,sknt,drct,gust,p01i,mslp,alti"


def backfill(
    site: Site, days: int, clock: Clock, var: Path, progress: Callable[[str], None]
) -> dict[str, Report]:
    """The days before today, by the request's label."""
    feeds = [b for f in site.forecasts if f.service == "open_meteo" and (b := f.backfill())]
    requests = [Request(feed, model) for feed in feeds for model in feed.models]
    requests += [Request(feed, str(feed.station)) for feed in site.observations if feed.polled]
    if not requests:
        remedy = "Only open_meteo and metar keep a history."
        raise InputError("it has no service to backfill from", remedy, display_path(site.path))
    wanted = [clock.now.date() - timedelta(days=back) for back in range(1, days + 1)]
    with closing(Session(timeout_s=90)) as session:
        work = _Backfill(site, wanted, clock, var, session, progress)
        return {request.label: work.attempt(request) for request in requests}


class _Backfill:
    def __init__(
        self,
        site: Site,
        days: list[date],
        clock: Clock,
        var: Path,
        session: Session,
        progress: Callable[[str], None],
    ) -> None:
        self.site, self.days, self.clock, self.folder = site, days, clock, site.folder(var)
        self.session, self.progress = session, progress
        self.calls = 0.0
        self.throttled: dict[str, ServiceError] = {}

    def attempt(self, request: Request) -> Report:
        is_station = request.service == "metar"
        if reason := why_not("iem" if is_station else "open_meteo_history", self.clock):
            return Report("skipped", note=reason)
        archive, rows, problem = FeedArchive(self.folder, request.feed), 0, ""
        fetch, at_once = (
            (self._reports, REPORT_DAYS_AT_ONCE) if is_station else (self._runs, RUN_DAYS_AT_ONCE)
        )
        held = set() if is_station else _days_held(archive, request.subject)
        for first, last in _spans([day for day in self.days if day not in held], at_once):
            try:
                if request.service in self.throttled:
                    raise self.throttled[request.service]
                self.progress(f"{self.site.name}: {request.label}, {first} to {last}")
                rows += fetch(request, archive, first, last)
            except ServiceError as error:
                problem = error.problem
                if error.wait:
                    self.throttled[request.service] = error
                if error.wait or not error.passing:
                    break
        return Report("failed" if problem else "polled", rows, problem=problem)

    def _runs(self, request: Request, archive: FeedArchive, first: date, last: date) -> int:
        feed, names = request.feed, replies.previous_run_names()
        assert isinstance(feed, ForecastFeed)
        calls = len(names) / 10 * max(1, ((last - first).days + 1) / 14)
        self.calls += calls
        if self.calls > MOST_CALLS and not feed.api_key_env:
            raise ServiceError("the hour's allowance is spent: run again in an hour")
        self.session.pause(calls / CALLS_A_SECOND)
        span = {"start_date": str(first), "end_date": str(last), "hourly": ",".join(names)}
        rows = ask_open_meteo(
            self.session, "open_meteo_history", self.site, request, span, replies.open_meteo_history
        )
        # The values for hours to come are still being overwritten.
        return archive.append_forecasts(rows.filter(pl.col("valid_at") <= self.clock.now))

    def _reports(self, request: Request, archive: FeedArchive, first: date, last: date) -> int:
        self.session.pause(IEM_PAUSE_S)
        span = {"sts": f"{first}T00:00:00Z", "ets": f"{last + timedelta(days=1)}T00:00:00Z"}
        form = {"data": IEM_COLUMNS, "tz": "UTC", "format": "onlycomma", "report_type": "3,4"}
        readings = self.session.get(
            url_of("iem"),
            {"station": request.subject, **span, **form},
            partial(_read_reports, request.subject),
            contact=request.feed.contact,
        )
        delay = timedelta(minutes=request.feed.delay_minutes)
        return archive.append_observations(
            readings.with_columns(available_at=pl.col("time") + delay), None
        )


def _read_reports(station: str, reply: Reply) -> pl.DataFrame:
    if not reply.text.endswith("\n"):  # it is streamed, so only this shows that it was cut off
        raise ValueError("its last line is unfinished")
    try:
        return read_export(reply.text, Settings(station=station)).readings
    except NoReadingsError:
        raise ServiceError(f"the Iowa Environmental Mesonet has no report from {station}") from None
    except InputError as error:
        raise ValueError(error.problem) from None


def _days_held(archive: FeedArchive, model: str) -> set[date]:
    if (rows := archive.read()).is_empty():
        return set()
    return set(rows.filter(pl.col("source") == model)["valid_at"].dt.date().unique())


def _spans(days: list[date], longest: int) -> Iterator[tuple[date, date]]:
    """The first and last of each stretch that covers some of the days, which come newest first."""
    while days:
        within = [day for day in days if (days[0] - day).days < longest]
        yield within[-1], within[0]
        days = days[len(within) :]
