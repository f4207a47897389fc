"""Where the services are, what a site asks of them, and whether it may. Light to import."""

import os
from pathlib import Path
from typing import NamedTuple

from gyre_resources.core.steps import Clock
from gyre_resources.forecast.site import Site
from gyre_resources.stations.feeds import ForecastFeed, ObservationFeed
from gyre_resources.stations.poll_log import read_log

# GYRE_<NAME>_URL puts a mirror or a server of one's own in place of the host. That is no key of the
# site file, since someone else's file could then send an API key anywhere.
ENDPOINTS = {
    "open_meteo": ("api.open-meteo.com", "/v1/forecast"),
    "open_meteo_history": ("previous-runs-api.open-meteo.com", "/v1/forecast"),
    "met_norway": ("api.met.no", "/weatherapi/locationforecast/2.0/complete"),
    "metar": ("aviationweather.gov", "/api/data/metar"),
    "iem": ("mesonet.agron.iastate.edu", "/cgi-bin/request/asos.py"),
}


class Request(NamedTuple):
    """One model or one station. Asking for several models at once would hide which was dropped."""

    feed: ForecastFeed | ObservationFeed
    subject: str

    @property
    def service(self) -> str:
        return str(self.feed.service)

    @property
    def label(self) -> str:
        return self.service if self.subject == self.service else f"{self.service}/{self.subject}"


def url_of(endpoint: str, paid: bool = False) -> str:
    host, path = ENDPOINTS[endpoint]
    return (_own_server(endpoint) or f"https://{'customer-' * paid}{host}") + path


def why_not(endpoint: str, clock: Clock) -> str | None:
    """Why the service may not be asked in this run, if it may not."""
    if os.environ.get("GYRE_OFFLINE", "").strip().lower() not in ("", "0", "false", "no"):
        return "GYRE_OFFLINE is set"
    if clock.overridden and not _own_server(endpoint):
        return "GYRE_NOW is set, and would misdate real data"
    return None


def requests_of(site: Site) -> list[Request]:
    forecasts = [Request(f, source) for f in site.forecasts if f.polled for source in f.sources]
    stations = [Request(feed, str(feed.station)) for feed in site.observations if feed.polled]
    return list({request.label: request for request in forecasts + stations}.values())


def any_is_due(site: Site, clock: Clock, var: Path) -> bool:
    log = read_log(site.folder(var))
    return any(
        request.label not in log or log[request.label].is_due(clock.now)
        for request in requests_of(site)
        if not why_not(request.service, clock)
    )


def _own_server(endpoint: str) -> str:
    return os.environ.get(f"GYRE_{endpoint.upper()}_URL", "").strip().rstrip("/")
