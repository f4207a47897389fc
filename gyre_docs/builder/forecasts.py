"""The last forecast that a site served."""

from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
from markupsafe import Markup

from gyre_docs.builder.markup import Cell, Page, badge, cards, code, folded, note, table, tag
from gyre_docs.builder.station import Station, variable_label
from gyre_kernels.releases.display import compass_point, unit_of
from gyre_kernels.releases.documents import Heading
from gyre_kernels.releases.records import Json, slice_name
from gyre_kernels.releases.rendering import render
from gyre_resources.releases.served import ServedArchive

CHART = "gyre_docs.charts.releases:forecast_chart"
WEATHER = ("pop", "precip_mm", "wind_speed_ms", "wind_gust_ms", "wind_dir_deg", "humidity_pct")
HOURLY = ("temp_c", *WEATHER, "dew_point_c", "pressure_sea_hpa")
DAILY = ("temp_min_c", "temp_max_c", *WEATHER)
HEADLINES = ("temp_c", "pop", "wind_speed_ms", "humidity_pct")
HOURS_OPEN, HOURS_SHOWN = 12, 72


def forecast_page(page: Page, station: Station) -> None:
    site, heading = station.site, station.served
    if heading is None:
        page.add(note("Nothing has been served yet. ", code(f"gyre predict {site.name}"), " does."))
        return
    rows = ServedArchive(station.var, site.name).rows(heading.issued_at)
    values, stamp = _Values(page, station, heading), _mark(station, heading)
    issued = f" Issued {values.local(heading.issued_at, '%a %d %b %Y, %H:%M %Z')}"
    if heading.status == "ready":
        releases = Markup(", ").join(station.release_link(page, r) for r in heading.release_ids)
        guide = ". Follow any value to its evidence. Under it is the 80% range."
        page.say(badge("ready", "good"), issued, " from release ", releases, guide)
    else:
        plainly = f": {heading.reason}. This is the mean of the sources, and its ranges are rough."
        page.say(badge("degraded", "warn"), issued, plainly)

    hours, days = (_periods(rows.filter(product=product)) for product in ("hourly", "daily"))
    for time, period in [*hours.items()][:1]:
        page.add(cards(values.card(time, period[v]) for v in HEADLINES if v in period))
    document, identity = render(heading, rows), [heading.as_json(), site.units]
    chart = station.attachments.chart(
        page, "The coming week", identity, CHART, document, site.units
    )
    page.add(chart + stamp)

    if any(heading.events.values()):
        page.heading("Events", "events")
        page.add(values.events() + stamp)
    page.heading("By the day", "daily")
    page.add(values.table(days, DAILY, "%a %d %b") + stamp)
    page.heading("By the hour", "hourly")
    soon, later = (
        dict([*hours.items()][a:b]) for a, b in ((0, HOURS_OPEN), (HOURS_OPEN, HOURS_SHOWN))
    )
    more = folded("Later hours", values.table(later, HOURLY, "%a %H:%M"))
    page.add(values.table(soon, HOURLY, "%a %H:%M") + more + stamp)
    for credit in heading.attribution:
        page.say(tag("small", credit))


def _periods(rows: pl.DataFrame) -> dict[datetime, dict[str, Json]]:
    periods: dict[datetime, dict[str, Json]] = {}
    for row in rows.sort("valid_at").iter_rows(named=True):
        periods.setdefault(row["valid_at"], {})[row["variable"]] = row
    return periods


def _mark(station: Station, heading: Heading) -> Markup:
    """A document names its context, which the present settings or its release can spell out."""
    present = station.site.context()
    contexts = {present.fingerprint: present.model_dump()}
    for release in station.releases.values():
        contexts |= release.content.contexts
    version = contexts.get(heading.context_id, {}).get("code_version")
    return station.mark(version, heading.issued_at, heading.clock_overridden)


class _Values:
    """In the site's own time and units."""

    def __init__(self, page: Page, station: Station, heading: Heading) -> None:
        self._page, self._station, self._heading = page, station, heading
        self._units = station.site.units

    def local(self, time: datetime | str, form: str) -> str:
        instant = datetime.fromisoformat(time) if isinstance(time, str) else time
        return instant.astimezone(ZoneInfo(self._heading.timezone)).strftime(form)

    def card(self, time: datetime, row: Json) -> tuple[str, Markup, str]:
        label = f"{variable_label(row['variable']).capitalize()} at {self.local(time, '%H:%M')}"
        symbol = unit_of(row["variable"], self._units).symbol
        return label, self._linked(row) + f" {symbol}", self._range(row)

    def table(self, periods: dict[datetime, Json], variables: tuple[str, ...], form: str) -> Markup:
        def title(variable: str) -> Markup:
            symbol = unit_of(variable, self._units).symbol.strip("°" * ("_deg" in variable))
            return tag("span", variable_label(variable), tag("small", symbol or "from"))

        def cell(row: Json | None) -> Cell:
            return Cell(row and self._linked(row) + tag("small", self._range(row)), "num")

        rows = (
            [Cell(self.local(time, form), "time"), *(cell(period.get(v)) for v in variables)]
            for time, period in periods.items()
        )
        return table(["", *map(title, variables)], rows)

    def events(self) -> Markup:
        rows = [
            [
                name if span is spans[0] else None,
                *(
                    Cell(self.local(span[end], "%a %d %b %H:%M"), "time")
                    for end in ("start", "end")
                ),
                Cell(
                    f"{span['probability']:.0%}", "num bar", f"--share: {span['probability']:.0%}"
                ),
            ]
            for name, spans in self._heading.events.items()
            for span in spans
        ]
        return table(["event", "from", "to", "chance"], rows)

    def _linked(self, row: Json) -> Markup:
        variable, value = row["variable"], row["forecast"]
        is_direction = variable == "wind_dir_deg"
        text = (
            compass_point(value) if is_direction else unit_of(variable, self._units).number(value)
        )
        name = slice_name(row["product"], variable, row["bucket"])
        release = self._station.releases.get(row["release_id"])
        if not release or name not in release.content.choices:
            return tag("span", text, title=row["method"])
        target = f"release-{release.id}"
        return self._station.link(self._page, text, target, name, css="served", title=row["method"])

    def _range(self, row: Json) -> str:
        if row["q10"] is None or row["variable"] == "wind_dir_deg":
            return ""
        unit = unit_of(row["variable"], self._units)
        return " to ".join(dict.fromkeys(unit.number(row[level]) for level in ("q10", "q90")))
