"""A forecast as one flat object, whose keys are the same from one hour to the next."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, VARIABLES
from gyre_kernels.releases.records import Json


def flat_summary(document: Json) -> Json:
    """What the forecast does not reach is null."""
    today = datetime.fromisoformat(document["issued_at"]).astimezone(ZoneInfo(document["timezone"]))
    days = {day["date"]: day for day in document["daily"]}
    hour: Json = next(iter(document["hourly"]), {})
    minute: Json = next(iter(document["minutely"]), {})
    instant = [name for name, variable in HOURLY_VARIABLES.items() if not variable.is_rain]
    now = {"values": hour.get("values", {}) | minute.get("values", {})}
    summary = {
        **{key: document[key] for key in ("site", "status", "reason", "issued_at", "generated")},
        "release_id": next(iter(document["release_ids"]), None),
        "attribution": "; ".join(document["attribution"]),
        **_values("now", now, instant),
        "next_hour_at": hour.get("valid_at"),
        **_values("next_hour", hour, HOURLY_VARIABLES),
    }
    for offset, name in enumerate(("today", "tomorrow")):
        date = today.date() + timedelta(days=offset)
        summary |= _values(name, days.get(date.isoformat(), {}), VARIABLES)
    for name, spans in document["events"].items():
        span: Json = next(iter(spans), {})
        summary |= {f"{name}_{key}": span.get(key) for key in ("probability", "start", "end")}
    return summary


def _values(prefix: str, period: Json, variables: Iterable[str]) -> Json:
    return {f"{prefix}_{name}": period.get("values", {}).get(name) for name in variables}
