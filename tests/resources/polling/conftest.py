import json

import pytest

from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.site import load_site
from tests.weather_services import serving

SITE = """
latitude: 52.123456
longitude: 5.2
elevation_m: 12
timezone: Europe/Amsterdam
forecasts: {forecasts}
observations: {observations}
"""
FORECASTS = (
    "[{service: open_meteo, models: [ecmwf_ifs025, gfs_seamless]},"
    " {service: met_norway, contact: me@example.org}]"
)


class Farm:
    """A project with one site, whose services are all on loopback."""

    def __init__(self, root, services, gyre_here):
        self.root, self.services, self._gyre = root, services, gyre_here
        self.path = root / "sites" / "farm.yaml"

    def write(self, forecasts=FORECASTS, observations="[{service: metar, station: eham}]"):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(SITE.format(forecasts=forecasts, observations=observations))
        return self

    def gyre(self, *arguments, **env):
        return self._gyre(*arguments, cwd=self.root, env=self.services.env | env)

    def json(self, *arguments, **env):
        return json.loads(self.gyre(*arguments, "--json", **env).stdout)

    def poll(self, **env):
        return self.json("poll", "farm", **env)["requests"]

    def archive(self, synthetic=False):
        site = load_site(self.path).variant(None, synthetic)
        return load_archive(site, self.services.now, self.root / "var")


@pytest.fixture(scope="session")
def _server():
    with serving() as services:
        yield services


@pytest.fixture
def services(_server):
    _server.reset()
    return _server


@pytest.fixture
def pauses_s(monkeypatch):
    """The waits that were asked for. None is made."""
    pauses = []
    monkeypatch.setattr("gyre_resources.polling.http.sleep", pauses.append)
    return pauses


@pytest.fixture
def farm(tmp_path, services, gyre_here, pauses_s):
    return Farm(tmp_path, services, gyre_here)
