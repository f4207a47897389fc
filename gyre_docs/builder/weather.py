"""A weather site's pages. A served value links to its release, and that to its evaluation."""

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.evidence import Entry
from gyre_docs.builder.markup import Page, code, note, slug
from gyre_docs.builder.results import add_result, steps_table
from gyre_kernels.releases.diagnostics import LedgerError

_SHOWN_ELSEWHERE = ("election", "release", "forecast", "pruning")


def site_path(site_name: str, page: str) -> str:
    return f"project/sites/{slug(site_name)}/{page}"


def weather_pages(
    path: Path, entries: Sequence[Entry], var: Path, now: datetime, attachments: Attachments
) -> list[Page]:
    # Only a project with such a site pays for Polars.
    from gyre_docs.builder.forecasts import forecast_page
    from gyre_docs.builder.releases import history_page, release_pages, skill_page
    from gyre_docs.builder.scores import evaluation_pages, leaderboard_page
    from gyre_docs.builder.station import Station
    from gyre_resources.forecast.site import load_site

    own = [entry for entry in entries if entry.step.group == f"sites/{path.stem}"]
    station = Station(load_site(path), var, now, own, attachments)
    writers: dict[tuple[str, str], Callable[[Page, Station], None]] = {
        ("forecast", "Forecast"): forecast_page,
        ("leaderboard", "Leaderboard"): leaderboard_page,
        ("skill", "Live skill"): skill_page,
        ("releases", "Releases"): history_page,
    }
    pages = [station.page(name, label, label) for name, label in writers]
    for page, write in zip(pages, writers.values(), strict=True):
        try:
            write(page, station)
        except LedgerError as error:
            advice = code(f"gyre releases check {path.stem}")
            page.blocks.clear()
            page.add(note(f"Its evidence is damaged: {error.problem}. See ", advice, tone="bad"))
    data = station.page("data", "Data and checks", "Data and checks")
    data.say("Each step from the feeds to the forecast, as it last ran.")
    data.add(steps_table(data, own))
    for entry in own:
        data.heading(entry.step.part)
        add_result(data, entry, attachments, plot=entry.step.kind not in _SHOWN_ELSEWHERE)
    return [*pages, data, *release_pages(station), *evaluation_pages(station)]
