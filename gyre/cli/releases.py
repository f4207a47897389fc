"""Commands that put forecasts in service, serve them and account for them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gyre.cli.forecast import Names, chosen_names
from gyre.cli.shared import JsonOption, ProjectOption, SiteArgument, emit, progress, table
from gyre_kernels.forecast.catalogue import PRODUCTS, VARIABLES

if TYPE_CHECKING:
    from gyre_resources.forecast.site import Site

app = typer.Typer()
ledger_app = typer.Typer(help="A site's ledger of releases.", no_args_is_help=True)
app.add_typer(ledger_app, name="releases")

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")]
_TIME_HELP = "Such as 2026-03-01T06:00Z; in UTC if it names no zone."


@app.command()
def promote(
    site_name: SiteArgument,
    dry_run: DryRun = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Elect methods from the newest backtests, gate them, and approve the release."""
    from gyre.cli.release_text import promotion_text
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases import promotion

    site, var = _open(project, site_name)
    done = promotion.promote(site, var, read_clock(), dry_run=dry_run)
    emit(done.as_json(), promotion_text(done.as_json()), as_json)
    if done.error:
        progress(f"error: {done.error}")
        raise typer.Exit(1)


@app.command()
def predict(
    site_name: SiteArgument,
    at: Annotated[str | None, typer.Option(help=f"A past issue time. {_TIME_HELP}")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """The forecast, from the approved release."""
    from pydantic_core import to_json  # many times faster than `json` on so large an answer

    from gyre.cli.forecast_text import forecast_text
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases.serving import serve
    from gyre_resources.releases.times import parse_time

    site, var = _open(project, site_name)
    document = serve(site, var, read_clock(), parse_time(at, "--at"))
    print(to_json(document, indent=2).decode() if as_json else forecast_text(document, site.units))


@app.command()
def why(
    site_name: SiteArgument,
    variable: Annotated[str, typer.Argument(help="Such as temp_c.")],
    lead: Annotated[float, typer.Option(help="Hours ahead.")] = 24,
    product: Annotated[str | None, typer.Option(help="[default: hourly, if it has one]")] = None,
    at: Annotated[str | None, typer.Option(help="An issue time. [default: the last]")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """The evidence for a served value."""
    from gyre.cli.release_text import why_text
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases.times import parse_time
    from gyre_resources.releases.why import explain

    site, var = _open(project, site_name)
    answer = explain(site, var, variable, lead, read_clock().now, product, parse_time(at, "--at"))
    emit(answer, why_text(answer), as_json)


@app.command()
def replay(
    site_name: SiteArgument,
    out: Annotated[Path, typer.Option(help="The Parquet file to write.")],
    first: Annotated[
        str | None, typer.Option("--from", help="Leave out what was issued before this date.")
    ] = None,
    variables: Annotated[Names, typer.Option(help="Such as temp_c,pop. [default: all]")] = None,
    products: Annotated[Names, typer.Option(help="Such as hourly,daily. [default: all]")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """What backtest, election and gate would have served, day by day. It publishes nothing."""
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases.replay import write_replay
    from gyre_resources.releases.times import parse_time

    site, var = _open(project, site_name)
    wanted = chosen_names(products, PRODUCTS, "--products") or PRODUCTS
    answer = write_replay(
        site,
        var,
        out.expanduser(),
        read_clock().now,
        parse_time(first, "--from"),
        [product for product in PRODUCTS if product in wanted],
        chosen_names(variables, VARIABLES, "--variables"),
        progress,
    )
    shares = [(m, f"{n / answer['rows']:.1%}") for m, n in answer["rows_by_method"].items()]
    emit(answer, f"Wrote {answer['rows']:,} values to {out}. Served by:\n{table(shares)}", as_json)


@ledger_app.command("list")
def list_(
    site_name: SiteArgument,
    as_of: Annotated[str | None, typer.Option(help=f"As it looked then. {_TIME_HELP}")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Every approval, newest first, and what it changed."""
    from gyre.cli.release_text import history_text
    from gyre_resources.releases.history import list_releases
    from gyre_resources.releases.ledger import Ledger
    from gyre_resources.releases.times import parse_time

    site, var = _open(project, site_name)
    answer = list_releases(Ledger(var, site.name), parse_time(as_of, "--as-of"), limit)
    emit(answer, history_text(answer), as_json)


@ledger_app.command()
def skill(
    site_name: SiteArgument, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """What each choice in service promised, and how it has really done."""
    from gyre.cli.release_text import skill_text
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases.skill import live_skill

    answer = live_skill(*_open(project, site_name), read_clock().now)
    emit(answer, skill_text(answer), as_json)


@ledger_app.command()
def check(
    site_name: SiteArgument, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """Verify every event, release, score table and served document."""
    from gyre_resources.releases.audit import audit

    site, var = _open(project, site_name)
    diagnostics = audit(var, site.name)
    answer = {"status": "damaged" if diagnostics else "sound", "diagnostics": diagnostics}
    _conclude(answer, "The ledger is sound.", "The ledger is damaged:", as_json)


@ledger_app.command()
def prune(
    site_name: SiteArgument,
    dry_run: DryRun = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Delete the score tables that nothing recent refers to."""
    from gyre_resources.core.clock import read_clock
    from gyre_resources.releases import pruning

    site, var = _open(project, site_name)
    answer = pruning.prune(var, site.name, read_clock().now, dry_run=dry_run)
    deleted, kept = len(answer["deleted"]), len(answer["kept"])
    text = f"{'Would delete' if dry_run else 'Deleted'} {deleted} evaluations; {kept} are kept."
    _conclude(answer, text, "Nothing was deleted, since this cannot be verified:", as_json)


@ledger_app.command("import")
def import_(
    site_name: SiteArgument,
    paths: Annotated[list[Path], typer.Argument(help="Release files, or folders of them.")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring releases of grounded-weather-forecast along, as history that never serves."""
    from gyre_resources.releases.history import import_releases
    from gyre_resources.releases.ledger import Ledger

    site, var = _open(project, site_name)
    answer = import_releases(Ledger(var, site.name), paths)
    new, known = len(answer["imported"]), len(answer["already_present"])
    emit(answer, f"Imported {new} releases; {known} were here already.", as_json)


def _open(project: Path | None, site_name: str) -> tuple["Site", Path]:
    from gyre_resources.core.project import Project
    from gyre_resources.forecast.site import find_site

    home = Project.locate(project)
    return find_site(home, site_name), home.var


def _conclude(answer: dict[str, Any], if_sound: str, if_damaged: str, as_json: bool) -> None:
    found: Sequence[dict[str, str]] = answer["diagnostics"]
    lines = [f"{d['kind']}: {d['place']}: {d['problem']}" for d in found]
    remedies = dict.fromkeys(d["remedy"] for d in found)
    emit(answer, "\n".join([if_damaged, *lines, *remedies]) if found else if_sound, as_json)
    if found:
        raise typer.Exit(1)
