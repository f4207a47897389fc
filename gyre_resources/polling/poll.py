"""Asks a site's services for what is new. Each answer is archived as soon as it comes."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from pathlib import Path
from typing import Any, Literal, TypeVar

from filelock import FileLock

from gyre_kernels.polling import replies
from gyre_resources.core.files import make_folder
from gyre_resources.core.steps import Clock
from gyre_resources.forecast.site import Site
from gyre_resources.polling.endpoints import Request, requests_of, url_of, why_not
from gyre_resources.polling.http import Reply, ServiceError, Session
from gyre_resources.stations.archive import FeedArchive
from gyre_resources.stations.feeds import ForecastFeed
from gyre_resources.stations.poll_log import Entry, read_log, write_log

T = TypeVar("T")

REST, REST_AFTER_FAILURE = timedelta(minutes=10), timedelta(minutes=1)
FIRST_METAR_HOURS, MOST_METAR_HOURS = 24, 15 * 24
DAYS = 14  # any more would count as more than one call


@dataclass(frozen=True)
class Answer:
    rows: int = 0  # that were new
    rest: timedelta = REST
    last_modified: str | None = None
    warning: str = ""


@dataclass(frozen=True)
class Report:
    status: Literal["polled", "failed", "skipped"]
    new_rows: int = 0
    note: str = ""
    problem: str = ""  # of the last attempt, now or earlier


def poll(site: Site, clock: Clock, var: Path, progress: Callable[[str], None]) -> dict[str, Report]:
    """By the request's label. Limits are for each address, so a project's sites take turns."""
    make_folder(folder := site.folder(var))
    with FileLock(var / "polling.lock"), closing(Session()) as session:
        log, reports = read_log(folder), {}
        throttled: dict[str, ServiceError] = {}
        for request in requests_of(site):
            label, last = request.label, log.get(request.label)
            if reason := why_not(request.service, clock):
                reports[label] = Report("skipped", note=reason)
            elif last and not last.is_due(clock.now):
                note = f"not due before {last.not_before:%H:%M:%S} UTC"
                reports[label] = Report("skipped", note=note, problem=last.problem)
            else:
                progress(f"{site.name}: asking {label}")
                asking = _Asking(site, request, last, clock.now, var, session)
                log[label], reports[label] = asking.attempt(throttled)
                write_log(folder, log)
    return reports


def ask_open_meteo(
    session: Session,
    endpoint: str,
    site: Site,
    request: Request,
    wanted: Mapping[str, str],
    read: Callable[[Any, str], T],
) -> T:
    """What `read` makes of the JSON for the request's model."""
    feed, model = request
    assert isinstance(feed, ForecastFeed)
    params: dict[str, str | float | None] = {
        "latitude": site.latitude,
        "longitude": site.longitude,
        "elevation": site.known_elevation_m,
        "models": model,
        "wind_speed_unit": "ms",
        "timezone": "GMT",  # a named zone would ignore changes of daylight saving
        **wanted,
    }
    return session.get(
        url_of(endpoint, paid=bool(feed.api_key_env)),
        params,
        lambda reply: read(reply.json(), model),
        contact=feed.contact,
        key_env=feed.api_key_env,
    )


class _Asking:
    def __init__(
        self,
        site: Site,
        request: Request,
        last: Entry | None,
        now: datetime,
        var: Path,
        session: Session,
    ) -> None:
        self.site, self.request, self.now, self.session = site, request, now, session
        self.archive = FeedArchive(site.folder(var), request.feed)
        self.last = last or Entry(attempted_at=now, not_before=now)

    def attempt(self, throttled: dict[str, ServiceError]) -> tuple[Entry, Report]:
        """A service that has asked for a wait is not asked for its other models either."""
        service, now = self.request.service, self.now
        ask = {"open_meteo": self._open_meteo, "met_norway": self._met_norway, "metar": self._metar}
        try:
            if service in throttled:
                raise throttled[service]
            answer = ask[service]()
        except ServiceError as error:
            if error.wait:
                throttled[service] = error
            not_before = now + max(error.wait or REST_AFTER_FAILURE, REST_AFTER_FAILURE)
            changes = {"attempted_at": now, "not_before": not_before, "problem": error.problem}
            return self.last.model_copy(update=changes), Report("failed", problem=error.problem)
        entry = Entry(
            attempted_at=now,
            succeeded_at=now,
            not_before=now + answer.rest,
            warning=answer.warning,
            last_modified=answer.last_modified,
        )
        return entry, Report("polled", answer.rows, answer.warning)

    def _open_meteo(self) -> Answer:
        wanted = {"hourly": ",".join(replies.OPEN_METEO.values()), "forecast_days": str(DAYS)}
        run = ask_open_meteo(
            self.session, "open_meteo", self.site, self.request, wanted, replies.open_meteo_run
        )
        if not (run["valid_at"] > self.now).any():
            raise ServiceError("the model has no forecast for this place")
        return Answer(self.archive.append_run(self.request.subject, run, self.now))

    def _met_norway(self) -> Answer:
        def read(reply: Reply) -> Answer:
            rows = 0
            if reply.status != 304:
                run = replies.met_norway_run(reply.json())
                rows = self.archive.append_run(self.request.subject, run, self.now)
            return Answer(
                rows,
                max(reply.time_until("Expires") or REST, REST),
                reply.headers.get("Last-Modified", self.last.last_modified),
                "MET Norway is retiring this interface: upgrade Gyre"
                if reply.status == 203
                else "",
            )

        site, height_m = self.site, self.site.known_elevation_m
        place = {"lat": f"{site.latitude:.4f}", "lon": f"{site.longitude:.4f}"}  # or it refuses
        return self.session.get(
            url_of("met_norway"),
            {**place, "altitude": None if height_m is None else round(height_m)},
            read,
            contact=self.request.feed.contact,
            if_modified_since=self.last.last_modified,
        )

    def _metar(self) -> Answer:
        """It allows one request a minute, so in place of a retry the next poll reaches back."""
        station, since = self.request.subject, self.last.succeeded_at
        missed_h = ceil((self.now - since) / timedelta(hours=1)) + 2 if since else FIRST_METAR_HOURS
        readings = self.session.get(
            url_of("metar"),
            {"ids": station, "format": "json", "hours": min(max(missed_h, 2), MOST_METAR_HOURS)},
            lambda r: replies.metar_readings([] if r.status == 204 else r.json(), station),
            contact=self.request.feed.contact,
            retry=False,
        )
        if readings.is_empty():
            raise ServiceError(f"no report from {station}: it is closed, or the id is wrong")
        return Answer(self.archive.append_observations(readings, self.now))
