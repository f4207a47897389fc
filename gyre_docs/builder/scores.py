"""Backtests: the leaderboard of the newest, and every score of those behind a release."""

from collections.abc import Iterator
from itertools import groupby

from markupsafe import Markup

from gyre_docs.builder.markup import Cell, Page, code, facts, figure, folded, note, table, when
from gyre_docs.builder.station import Station, in_order, variable_label
from gyre_kernels.forecast.catalogue import EQUAL_WEIGHT, VARIABLES
from gyre_kernels.forecast.evidence import Evaluation
from gyre_kernels.releases.records import Json, slice_name, slice_of
from gyre_resources.releases.evaluations import last_written

PRODUCTS = ("hourly", "daily", "minutely")  # the most used first
_LOSSES = {"absolute": "absolute error", "brier": "Brier score", "poisson": "Poisson deviance"}
_COLUMNS = {
    "loss": ("loss", "#.3g"),
    "skill": ("skill", "+.0%"),
    "p_value": ("p-value", ".3f"),
    "rmse": ("RMSE", "#.3g"),
    "bias": ("bias", "+.2f"),
    "crps": ("CRPS", "#.3g"),
    "coverage_80": ("in 80% range", ".0%"),
    "answered": ("answered", ".0%"),
    "cases": ("cases", ","),
}


def leaderboard_page(page: Page, station: Station) -> None:
    newest = {e.product: e for e in last_written(station.var, station.site.name)}
    if not newest:
        page.add(
            note("There is no backtest. ", code(f"gyre backtest {station.site.name}"), " runs one.")
        )
        return
    page.say(
        "The share of the equal-weight blend's loss that each method saved, lead by lead, when "
        "each day was forecast from the days before it. The best at each lead is in bold."
    )
    for evaluation in (newest[product] for product in PRODUCTS if product in newest):
        page.heading(evaluation.product.capitalize(), evaluation.product)
        if evaluation.status != "completed" or evaluation.id not in station.evaluations:
            page.add(note(evaluation.failure or "No forecast has met its observation yet."))
            continue
        link = station.evaluation_link(page, evaluation.id)
        page.say("From evaluation ", link, f", on data up to {when(evaluation.training_cutoff)}.")
        slices, stamp = _slices(station, evaluation), station.evaluation_mark(evaluation)
        for variable, names in groupby(slices, lambda name: slice_of(name).variable):
            title = variable_label(variable).capitalize()
            board = (
                _board(page, station, evaluation, {name: slices[name] for name in names}) + stamp
            )
            if evaluation.product == "hourly":
                page.heading(title, f"{evaluation.product}.{variable}", level=3)
            page.add(board if evaluation.product == "hourly" else folded(title, board))


def evaluation_pages(station: Station) -> Iterator[Page]:
    for evaluation in station.evaluations.values():
        page = station.page(f"evaluation-{evaluation.id}", f"Evaluation {evaluation.id}")
        page.searchable = False
        page.say(
            f"A backtest of the {evaluation.product} product: every method's scores in each slice, "
            "the least loss first. Skill and its p-value are against the equal-weight blend."
        )
        path, stamp = station.scores_file(evaluation), station.evaluation_mark(evaluation)
        about = {
            "data": f"{evaluation.kind}, up to {when(evaluation.training_cutoff)}",
            "dataset": code(evaluation.dataset),
            "sources": evaluation.context.sources,
            "window": evaluation.window,
            "score table": station.attachments.download(page, path, "daily sums, as Parquet"),
        }
        page.add(facts(about))
        slices = _slices(station, evaluation) if evaluation.status == "completed" else {}
        for variable, names in groupby(slices, lambda name: slice_of(name).variable):
            page.heading(variable_label(variable).capitalize(), variable)
            page.say(
                f"The loss is the mean {_LOSSES[VARIABLES[variable].loss]}, of ",
                code(variable),
                ".",
            )
            for name in names:
                rows = [
                    [
                        row["method"],
                        *(figure(row[key], form) for key, (_, form) in _COLUMNS.items()),
                    ]
                    for row in slices[name]
                ]
                header = ["method", *(label for label, _ in _COLUMNS.values())]
                page.heading(f"{variable_label(variable)}, {slice_of(name).bucket}", name, level=4)
                page.add(table(header, rows) + stamp)
        yield page


def _slices(station: Station, evaluation: Evaluation) -> dict[str, list[Json]]:
    rows: dict[str, list[Json]] = {}
    for row in station.scores(evaluation).iter_rows(named=True):
        rows.setdefault(slice_name(row["product"], row["variable"], row["bucket"]), []).append(row)
    return {name: rows[name] for name in in_order(rows)}


def _board(
    page: Page, station: Station, evaluation: Evaluation, slices: dict[str, list[Json]]
) -> Markup:
    """One variable: a row for each method, and a column for each lead."""
    skills = [{row["method"]: row["skill"] for row in rows} for rows in slices.values()]
    methods = {method for column in skills for method in column} - {EQUAL_WEIGHT}
    ranked = sorted(methods, key=lambda m: (-sum(column.get(m) or 0 for column in skills), m))

    def cell(column: dict[str, float | None], method: str) -> Cell:
        if (skill := column.get(method)) is None:
            return Cell(None)
        tone = "gain" if skill > 0 else "loss"
        best = " best" if skill == max(s for s in column.values() if s is not None) else ""
        return Cell(f"{skill:+z.0%}", f"num {tone}{best}", f"--share: {min(abs(skill), 1):.2f}")

    target = f"evaluation-{evaluation.id}"
    leads = [station.link(page, slice_of(name).bucket, target, name) for name in slices]
    rows = [[method, *(cell(column, method) for column in skills)] for method in ranked]
    return table(["method", *leads], rows)
