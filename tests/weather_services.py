"""The weather services on loopback: they answer as documented, from generated weather, or as told.

Nothing here reaches a real service.
"""

import gzip
import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import polars as pl

from gyre_kernels.forecast.demo import DemoWeather

PATHS = {
    "open_meteo": "/v1/forecast",
    "open_meteo_history": "/v1/forecast",
    "met_norway": "/weatherapi/locationforecast/2.0/complete",
    "metar": "/api/data/metar",
    "iem": "/cgi-bin/request/asos.py",
}
MODELS = {
    "ecmwf_ifs025": "demo_global",
    "gfs_seamless": "demo_coarse",
    "icon_seamless": "demo_regional",
}
FIELDS = {
    "temperature_2m": ("temp_c", "°C"),
    "pressure_msl": ("pressure_sea_hpa", "hPa"),
    "wind_speed_10m": ("wind_speed_ms", "m/s"),
}
KNOT_MS = 0.514444
START = datetime(2026, 5, 1, 6, 7, tzinfo=UTC)
HOUR = timedelta(hours=1)


class Answer(NamedTuple):
    status: int = 200
    body: object = ""
    headers: tuple = ()
    cut_off: bool = False


class Seen(NamedTuple):
    service: str
    query: dict
    headers: dict


class Services:
    def __init__(self):
        self.now, self.seen, self.url = START, [], ""
        self.next = defaultdict(list)  # by service: answers to give before behaving again
        self.down, self.dropped = set(), set()
        weather, days = DemoWeather(1, 52.1, 5.2), (date(2026, 3, 20), date(2026, 5, 25))
        self.runs, self.readings = weather.forecasts(*days), weather.observations(*days)

    def reset(self):
        self.now = START
        for state in (self.seen, self.next, self.down, self.dropped):
            state.clear()

    @property
    def env(self):
        urls = {f"GYRE_{name.upper()}_URL": f"{self.url}/{name}" for name in PATHS}
        return {**urls, "GYRE_OFFLINE": "", "GYRE_NOW": self.now.isoformat(), "no_proxy": "*"}

    def asked(self, service):
        return [seen for seen in self.seen if seen.service == service]

    def answer(self, service, query, headers):
        self.seen.append(Seen(service, query, headers))
        if self.next[service]:
            return self.next[service].pop(0)
        return (
            Answer(503, "busy") if service in self.down else getattr(self, service)(query, headers)
        )

    def newest_run(self, source):
        runs = self.runs.filter(source=source).filter(pl.col("available_at") <= self.now)
        return runs.filter(pl.col("issued_at") == pl.col("issued_at").max()).head(72)

    def open_meteo(self, query, headers):
        if query["timezone"] == "auto":
            return Answer(body={"timezone": "Europe/Amsterdam", "elevation": 12.0})
        if query["models"] in self.dropped or query["models"] not in MODELS:
            return Answer(400, {"error": True, "reason": "No data is available for this location"})
        run = self.newest_run(MODELS[query["models"]])
        return _hourly(
            run["valid_at"], {k: (run[ours], unit) for k, (ours, unit) in FIELDS.items()}
        )

    def open_meteo_history(self, query, headers):
        """Series N holds the newest run started at least N days before each hour."""
        first, last = (date.fromisoformat(query[key]) for key in ("start_date", "end_date"))
        valid_at = pl.col("valid_at")
        runs = self.runs.filter(
            valid_at.dt.date().is_between(first, last), source=MODELS[query["models"]]
        )
        series = {}
        for days in range(1, 8):
            started = (valid_at - timedelta(days=days)).dt.truncate("6h")
            rows = runs.filter(pl.col("issued_at") == started).sort("valid_at")
            for name, (ours, unit) in FIELDS.items():
                series[f"{name}_previous_day{days}"] = rows[ours], unit
        return _hourly(rows["valid_at"], series)

    def met_norway(self, query, headers):
        decimals = max(len(query[key].partition(".")[2]) for key in ("lat", "lon"))
        if decimals > 4 or "@" not in headers["User-Agent"]:
            return Answer(403, "<html>Forbidden</html>")
        run = self.newest_run("demo_regional")
        stamps = {"Last-Modified": run["issued_at"][0], "Expires": self.now + HOUR / 2}
        stamps = {
            name: format_datetime(time.astimezone(UTC), True) for name, time in stamps.items()
        }
        if headers.get("If-Modified-Since") == stamps["Last-Modified"]:
            return Answer(304, headers=stamps)
        steps = [
            {
                "time": f"{time:%Y-%m-%dT%H:%M:%SZ}",
                "data": {"instant": {"details": {"air_temperature": temp + 0.5}}},
            }
            for time, temp in run.select("valid_at", "temp_c").rows()
        ]
        meta = {"units": {"air_temperature": "celsius"}}
        return Answer(body={"properties": {"meta": meta, "timeseries": steps}}, headers=stamps)

    def reports(self, start, end):
        time = pl.col("time")
        rows = self.readings.filter(time.is_between(start, end, "left"), time.dt.minute() == 50)
        return rows.select(
            "time", "temp_c", "pressure_sea_hpa", pl.col("wind_speed_ms") / KNOT_MS
        ).rows()

    def metar(self, query, headers):
        reports = [
            {
                "icaoId": "EHAM",
                "obsTime": int(time.timestamp()),
                "temp": round(temp),
                "altim": round(pressure),
                "wspd": round(knots),
            }
            for time, temp, pressure, knots in self.reports(
                self.now - int(query["hours"]) * HOUR, self.now
            )
        ]
        return Answer(body=reports[::-1]) if query["ids"] == "EHAM" else Answer(204)

    def iem(self, query, headers):
        span = (datetime.fromisoformat(query[key]) for key in ("sts", "ets"))
        lines = [
            f"EHAM,{time:%Y-%m-%d %H:%M},{32 + 1.8 * round(temp):.2f},{knots:.0f},"
            f"0.00,M,{pressure / 33.8639:.2f}\n"
            for time, temp, pressure, knots in self.reports(*span)
            if query["station"] == "EHAM"
        ]
        return Answer(body="".join(["station,valid,tmpf,sknt,p01i,mslp,alti\n", *lines]))


def _hourly(times, series):
    hourly = {
        name: values.cast(pl.Float64).round(1).to_list() for name, (values, _) in series.items()
    }
    return Answer(
        body={
            "utc_offset_seconds": 0,
            "hourly_units": {
                "time": "iso8601",
                **{name: unit for name, (_, unit) in series.items()},
            },
            "hourly": {"time": times.dt.strftime("%Y-%m-%dT%H:%M").to_list(), **hourly},
        }
    )


@contextmanager
def serving():
    services = Services()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            service = url.path.split("/")[1]
            assert url.path == f"/{service}{PATHS[service]}"
            answer = services.answer(service, dict(parse_qsl(url.query)), dict(self.headers))
            text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
            body = gzip.compress(text.encode(), 1) if text else b""
            headers = {"Date": format_datetime(services.now, True), **dict(answer.headers)}
            headers |= {
                "Content-Length": len(body),
                **({"Content-Encoding": "gzip"} if body else {}),
            }
            self.send_response_only(answer.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if answer.cut_off else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        services.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield services
        finally:
            server.shutdown()
