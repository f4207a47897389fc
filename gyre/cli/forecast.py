"""`gyre backtest`."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from gyre.cli.shared import JsonOption, ProjectOption, SiteArgument, emit, progress, table
from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import (
    BUCKETS,
    EQUAL_WEIGHT,
    METHODS,
    PRODUCTS,
    SOURCE_PREFIX,
    TERRAIN,
    VARIABLES,
    Product,
)
from gyre_resources.core.names import suggest

app = typer.Typer()

Names = list[str] | None


@app.command()
def backtest(
    site_name: SiteArgument,
    products: Annotated[Names, typer.Option(help="Such as hourly,daily. [default: all]")] = None,
    variables: Annotated[Names, typer.Option(help="Such as temp_c,pop. [default: all]")] = None,
    methods: Annotated[Names, typer.Option(help="The references always run too.")] = None,
    window_days: Annotated[
        int | None, typer.Option(min=7, help="Try a rolling window. Never promoted.")
    ] = None,
    synthetic: Annotated[
        bool, typer.Option("--synthetic", help="Score the backfill of a site that is also live.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score every method on a site's archive, forecasting each day from the days before it."""
    from gyre_kernels.forecast.dataset import forecast_variables
    from gyre_resources.core.clock import read_clock
    from gyre_resources.core.project import Project
    from gyre_resources.forecast.archives import load_archive
    from gyre_resources.forecast.evaluate import evaluate
    from gyre_resources.forecast.evaluations import scores_path
    from gyre_resources.forecast.fitted import plan_for
    from gyre_resources.forecast.site import find_site

    home, clock = Project.locate(project), read_clock()
    configured = find_site(home, site_name)
    site = configured.variant(window_days, synthetic)
    products = chosen_names(products, PRODUCTS, "--products")
    archive = load_archive(site, clock.now, home.var)
    on_offer = forecast_variables(archive, "daily") or VARIABLES
    variables = chosen_names(variables, on_offer, "--variables")
    sources = [SOURCE_PREFIX + name for name in archive.sources]
    built_in = [name for name in METHODS if name != TERRAIN or site.terrain]
    methods = chosen_names(methods, [*built_in, *site.methods, *sources], "--methods")

    answers: list[dict[str, Any]] = []
    reports = ["Generated data."] if site.generated else []
    for product in (p for p in PRODUCTS if p in (products or PRODUCTS)):
        plan = plan_for(site, product, home.var, variables, methods)
        evaluation = evaluate(site, archive, plan, clock, home.var, progress, site == configured)
        path = scores_path(home.var, site.name, evaluation)
        answers.append(evaluation.model_dump(mode="json") | {"scores": str(path)})
        reports.append(f"{product}: {evaluation.status} ({evaluation.kind}, {evaluation.window})")
        if evaluation.status != "completed":
            reports[-1] += f"\n{evaluation.failure or 'No forecast has met its observation yet.'}"
        elif not as_json:
            reports[-1] += f"\n{_leaders(path, product)}\n{path}"
    emit({"evaluations": answers, "generated": site.generated}, "\n\n".join(reports), as_json)
    if any(answer["status"] == "failed" for answer in answers):
        raise typer.Exit(1)


def chosen_names(given: Names, valid: Collection[str], option: str) -> Names:
    """From an option that is repeated, or holds names between commas."""
    names = [name.strip() for part in given or () for name in part.split(",") if name.strip()]
    for name in names:
        if name not in valid:
            raise InputError(f"unknown name '{name}'", suggest(name, valid), option)
    return names or None


def _leaders(path: Path, product: Product) -> str:
    """Each slice's best method, beside equal weight."""
    import polars as pl

    from gyre_kernels.forecast.scores import summarise

    leaders = (
        summarise(pl.scan_parquet(path, glob=False))
        .filter(pl.col("answered") >= 0.8)
        .unique(["variable", "bucket"], keep="first")
        .sort(
            pl.col("variable").cast(pl.Enum(VARIABLES.keys())),
            pl.col("bucket").cast(pl.Enum(BUCKETS[product].keys())),
        )
    )
    columns = {
        "variable": "{}",
        "bucket": "{}",
        "method": "{}",
        "days": "{}",
        "mae": "{:.2f}",
        "rmse": "{:.2f}",
        "bias": "{:+.2f}",
        "crps": "{:.2f}",
        "brier": "{:.3f}",
        "coverage_80": "{:.0%}",
        "skill": "{:+.0%}",
        "p_value": "{:.3f}",
    }
    rows = [
        ["" if row[name] is None else form.format(row[name]) for name, form in columns.items()]
        for row in leaders.iter_rows(named=True)
    ]
    return f"{table([list(columns), *rows])}\nSkill and p-value are against {EQUAL_WEIGHT}."
