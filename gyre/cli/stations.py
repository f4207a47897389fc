"""`gyre site add`, `gyre poll` and `gyre backfill`, and `gyre inspect` for a station's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gyre.cli.shared import JsonOption, ProjectOption, SiteArgument, emit, progress, table
from gyre_kernels.core.errors import InputError

if TYPE_CHECKING:
    from gyre_resources.core.steps import Clock
    from gyre_resources.forecast.site import Site

app = typer.Typer()
site_app = typer.Typer(help="Weather stations' sites.", no_args_is_help=True)
app.add_typer(site_app, name="site")

LOOKED_UP = "[default: as Open-Meteo has it]"
ROWS_SHOWN = 5


@site_app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="It is written to sites/NAME.yaml.")],
    latitude: Annotated[float, typer.Option("--latitude", "--lat", help="Degrees north.")],
    longitude: Annotated[float, typer.Option("--longitude", "--lon", help="Degrees east.")],
    station: Annotated[str | None, typer.Option(help="An airport's ICAO id, like ESSB.")] = None,
    file: Annotated[list[str] | None, typer.Option(help="A station's export, or a glob.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="How to read it, like units.wind=mph.")
    ] = None,
    timezone: Annotated[str | None, typer.Option(help=f"Like Europe/Oslo. {LOOKED_UP}")] = None,
    elevation: Annotated[float | None, typer.Option(help=f"In metres. {LOOKED_UP}")] = None,
    models: Annotated[str | None, typer.Option(help="Open-Meteo's, between commas.")] = None,
    contact: Annotated[
        str | None, typer.Option(help="Your e-mail address. It adds MET Norway, which needs one.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(help="The variable that holds a paid Open-Meteo key.")
    ] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a site file, from coordinates and an airport or a station's own export."""
    from gyre_resources.core.clock import read_clock
    from gyre_resources.core.documents import display_path
    from gyre_resources.core.project import Project
    from gyre_resources.polling.new_site import add_site, file_feeds
    from gyre_resources.stations.feeds import DEFAULT_MODELS

    home = Project.locate(project)
    if settings and not file:
        raise InputError("there is no file for it to apply to", "Add --file.", "--set")
    named = models.replace(",", " ").split() if models else list(DEFAULT_MODELS)
    key = {"api_key_env": api_key_env} if api_key_env else {}
    airport = [{"service": "metar", "station": station.strip().upper()}] if station else []
    stated = {
        "latitude": latitude,
        "longitude": longitude,
        "elevation_m": elevation,
        "timezone": timezone,
        "forecasts": [
            {"service": "open_meteo", "models": named, **key},
            *([{"service": "met_norway", "contact": contact}] if contact else []),
        ],
        "observations": [*airport, *file_feeds(home, file or (), _feed_settings(settings))],
    }
    path = add_site(home, name, stated, read_clock())
    lines = [
        f"Wrote {display_path(path)}:\n\n{path.read_text('utf-8')}",
        *([] if key else ["Open-Meteo's free service is for non-commercial use only."]),
        *([] if station or file else ["Until it has a station, its forecasts are not corrected."]),
        f"Next: `gyre run {name}` for today's forecast, `gyre backfill {name}` to see what there "
        "is to gain, and `gyre ui` to keep polling.",
    ]
    emit({"site": name, "path": str(path)}, "\n".join(lines), as_json)


@app.command()
def poll(
    site_name: SiteArgument, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """Ask a site's services for what is new, as far as their limits allow."""
    from gyre_assets.polling.steps import poll_steps
    from gyre_resources.core.project import Project
    from gyre_resources.engine.executor import run_steps

    home = Project.locate(project)
    steps = poll_steps(home.find("sites", site_name), home)
    results = run_steps(steps, home, force=True, progress=progress).values()
    _report(next((result.outcome.outputs for result in results), {"requests": {}}), "", as_json)


@app.command()
def backfill(
    site_name: SiteArgument,
    days: Annotated[int, typer.Option(min=1, max=3660, help="How far back to go.")] = 90,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch past forecasts and reports, and show how much correcting them would have gained."""
    from dataclasses import asdict

    from gyre_resources.core.clock import read_clock
    from gyre_resources.core.project import Project
    from gyre_resources.forecast.site import find_site
    from gyre_resources.polling import backfill as history

    home, clock = Project.locate(project), read_clock()
    site = find_site(home, site_name)
    reports = history.backfill(site, days, clock, home.var, progress)
    gains = _gains(site, clock, home.var)
    rows = [
        [g["variable"], f"{g['raw_mae']:.2f}", f"{g['mae']:.2f}", f"{g['gain']:+.0%}", g["method"]]
        for g in gains
    ]
    text = (
        f"\n\n{table([['mean error', 'providers', 'corrected', 'gain', 'method'], *rows])}\n"
        "This is the best method in hindsight, on backfilled forecasts: a guide, which earns no "
        f"release. `gyre backtest {site.name} --synthetic` has it lead by lead."
        if gains
        else "\n\nNo backfilled forecast has met an observation yet."
    )
    requests = {label: asdict(report) for label, report in reports.items()}
    _report({"requests": requests, "gains": gains}, "\n".join([text, *site.credits]), as_json)


def _gains(site: "Site", clock: "Clock", var: Path) -> list[dict[str, Any]]:
    import polars as pl

    from gyre_kernels.polling.gains import gains
    from gyre_resources.forecast.archives import load_archive
    from gyre_resources.forecast.evaluate import evaluate
    from gyre_resources.forecast.evaluations import scores_path
    from gyre_resources.forecast.fitted import plan_for

    if not any(feed.backfill() for feed in site.forecasts):
        return []
    past = site.variant(None, synthetic=True)
    archive, plan = load_archive(past, clock.now, var), plan_for(past, "hourly", var)
    evaluation = evaluate(past, archive, plan, clock, var, progress, for_promotion=False)
    return gains(pl.read_parquet(scores_path(var, site.name, evaluation), glob=False)).to_dicts()


def _report(answer: dict[str, Any], more: str, as_json: bool) -> None:
    requests = answer["requests"]
    rows = [
        [
            label,
            r["status"],
            f"{r['new_rows']} new rows",
            "; ".join(filter(None, (r["note"], r["problem"]))),
        ]
        for label, r in requests.items()
    ]
    failed = any(request["status"] == "failed" for request in requests.values())
    text = table(rows) if rows else "The site has no service to poll."
    emit({"status": "failed" if failed else "succeeded", **answer}, text + more, as_json)
    if failed:
        raise typer.Exit(1)


def inspect_station(
    path: Path, timezone: str | None, settings: list[str] | None
) -> tuple[dict[str, Any], str]:
    """How a station's file is read, before any screening: for programs, and for people."""
    import polars as pl

    from gyre_kernels.stations.readings import complete, one_row_each
    from gyre_resources.core.documents import Document
    from gyre_resources.stations.feeds import ObservationFeed
    from gyre_resources.stations.files import read_station_file

    stated = {"file": str(path), "timezone": timezone, **_feed_settings(settings)}
    export = read_station_file(path, Document.read(stated, "--set").parse(ObservationFeed), None)
    read = one_row_each(export.readings, ["time"])
    # Without the site's elevation, the station's own pressure is shown as it is.
    derived = complete(read.drop("pressure_station_hpa", strict=False), None)
    rows = read.with_columns(derived).with_columns(
        pl.selectors.datetime().dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        pl.selectors.float().cast(pl.Float64).round(3),
    )
    shown = pl.concat([rows.head(ROWS_SHOWN), rows[ROWS_SHOWN:].tail(1)])
    parts = [
        f"{export.layout}: {len(rows):,} readings, {rows['time'][0]} to {rows['time'][-1]}",
        table(
            [name, f"from '{c['heading']}'", f"in {c['unit']}"]
            for name, c in export.columns.items()
        ),
        "\n".join(f"Note: {note}." for note in export.notes),
        f"Not used: {', '.join(export.unused)}"[:500] if export.unused else "",
        table([shown.columns, *(["" if c is None else c for c in row] for row in shown.rows())]),
    ]
    described = {"layout": export.layout, "columns": export.columns, "unused": export.unused}
    answer = {"kind": "station", **described, "notes": export.notes, "rows": rows.to_dicts()}
    return answer, "\n\n".join(filter(None, parts))


def _feed_settings(assignments: list[str] | None) -> dict[str, Any]:
    """`units.wind=mph` is what a site file writes as `units: {wind: mph}`."""
    from gyre_resources.core.documents import parse_assignments

    settings: dict[str, Any] = {}
    for name, value in parse_assignments(assignments or ()).items():
        outer, _, inner = name.partition(".")
        if outer in ("columns", "units") and not inner:
            raise InputError(f"'{name}' needs a key", f"Write {name}.KEY=VALUE.", "--set")
        if outer in ("columns", "units"):
            settings.setdefault(outer, {})[inner] = value
        else:
            settings[name] = value
    return settings
