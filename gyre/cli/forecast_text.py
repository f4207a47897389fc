"""A forecast for a person: in the site's own time and units."""

from datetime import datetime
from zoneinfo import ZoneInfo

from gyre.cli.shared import table
from gyre_kernels.releases.display import compass_point, unit_of
from gyre_kernels.releases.records import Json

_WEATHER = {
    "pop": "chance",
    "precip_mm": "rain",
    "wind_speed_ms": "wind",
    "wind_gust_ms": "gust",
    "wind_dir_deg": "from",
    "humidity_pct": "humidity",
}
_HOURLY = {"temp_c": "temp", **_WEATHER, "dew_point_c": "dew", "pressure_sea_hpa": "pressure"}
_DAILY = {"temp_min_c": "low", "temp_max_c": "high", **_WEATHER}
_WITH_RANGE = ("temp_c", "temp_min_c", "temp_max_c")
HOURS_SHOWN, PERIODS_SHOWN, MODELLED_EVERY_H = 24, 5, 3


def forecast_text(document: Json, units: str) -> str:
    zone = ZoneInfo(document["timezone"])

    def local(time: str, form: str) -> str:
        return datetime.fromisoformat(time).astimezone(zone).strftime(form)

    def periods(rows: list[Json], labels: dict[str, str], form: str) -> str:
        shown = [name for name in labels if any(name in row["values"] for row in rows)]
        symbols = ["" if v == "wind_dir_deg" else unit_of(v, units).symbol for v in shown]
        body = [[local(r["valid_at"], form), *(_cell(r, v, units) for v in shown)] for r in rows]
        return table([["", *map(labels.get, shown)], ["", *symbols], *body]) if rows else ""

    def chances(name: str, spans: list[Json]) -> str:
        return f"{name}:\n" + table(
            [
                f"  {local(span['start'], '%a %H:%M')} to {local(span['end'], '%a %H:%M')}",
                f"{span['probability']:4.0%}",
            ]
            for span in spans[:PERIODS_SHOWN]
        )

    def modelled(name: str, point: Json) -> str:
        hours = point["hourly"][:HOURS_SHOWN:MODELLED_EVERY_H]
        rows = [{"valid_at": h["valid_at"], "values": h, "quantiles": {}} for h in hours]
        title = f"{name}, {point['height_m']:g} m above the ground ({point['label']}):"
        return f"{title}\n{periods(rows, _HOURLY, '%a %H:%M')}"

    issued = local(document["issued_at"], "%a %d %b %Y %H:%M %Z")
    parts = [
        "\n".join([f"{document['site']}, issued {issued}", *_standing(document)]),
        periods(document["hourly"][:HOURS_SHOWN], _HOURLY, "%a %H:%M"),
        periods(document["daily"], _DAILY, "%a %d %b"),
        *(chances(name, spans) for name, spans in document["events"].items() if spans),
        *(modelled(name, point) for name, point in document["modelled_wind"].items()),
        "In brackets is the range that should hold 8 times in 10"
        + ("." if document["status"] == "ready" else ", not yet calibrated."),
        "\n".join(document["attribution"]),
    ]
    return "\n\n".join(filter(None, parts))


def _standing(document: Json) -> list[str]:
    if document["status"] == "ready":
        lines = [f"Ready, from release {', '.join(document['release_ids'])}."]
    else:
        lines = [f"Degraded: {document['reason']}.", "This is the plain mean of the sources."]
    labels = {
        "generated": "This is generated weather, and no real forecast.",
        "reconstructed": "It was reconstructed afterwards, and not served at the time.",
        "clock_overridden": "The clock was set by GYRE_NOW.",
    }
    return lines + [text for flag, text in labels.items() if document[flag]]


def _cell(period: Json, variable: str, units: str) -> str:
    if (value := period["values"].get(variable)) is None:
        return ""
    if variable == "wind_dir_deg":
        return compass_point(value)
    unit, levels = unit_of(variable, units), period["quantiles"].get(variable)
    if levels and variable in _WITH_RANGE:
        low, high = (round(unit.convert(levels[level])) for level in ("q10", "q90"))
        return f"{unit.number(value)} ({low} to {high})"
    return unit.number(value)
