"""A site's releases: their history and churn, what each holds, and how the one in service does."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from gyre_docs.builder.markup import (
    Cell,
    Page,
    badge,
    cards,
    code,
    count,
    facts,
    figure,
    folded,
    note,
    table,
    when,
)
from gyre_docs.builder.station import Station, in_order, variable_label
from gyre_kernels.releases.records import Json, Release, slice_of
from gyre_resources.releases.history import list_releases
from gyre_resources.releases.skill import live_skill

CHART = "gyre_docs.charts.releases:methods_chart"
APPROVALS_LISTED, APPROVALS_DETAILED = 60, 5
_VERDICTS = {"fail": "bad", "pass": "good", "too_early": "plain"}


def history_page(page: Page, station: Station) -> None:
    history = list_releases(station.ledger, limit=APPROVALS_LISTED)["releases"]
    if not history:
        page.add(
            note("No release has been approved. ", code("gyre status"), " says how far it is.")
        )
        return
    current = station.releases[history[0]["release_id"]]
    stamp = station.release_mark(current)
    page.say(
        "A release names the method that serves each product, variable and lead. In service is ",
        station.release_link(page, current.id),
        f", approved {when(history[0]['approved_at'])}.",
    )
    slices = [
        {"slice": name, "method": choice.method, "skill": choice.skill}
        for name, choice in current.content.choices.items()
    ]
    title = f"Release {current.id}"
    page.add(station.attachments.chart(page, title, current.id, CHART, slices, title) + stamp)

    page.heading("History and churn", "history")
    page.say("Newest first. Churn is the share of slices in which one method replaced another.")
    rows = [
        [
            entry["approval"],
            station.release_link(page, entry["release_id"]),
            entry["outcome"],
            Cell(when(entry["approved_at"]), "time"),
            len(entry["choices"]),
            sum(change["from"] is None for change in entry["changes"]),
            len(switches := _switches(entry)),
            _bar(len(switches) / max(len(entry["choices"]), 1)),
        ]
        for entry in history
    ]
    header = ["approval", "release", "outcome", "approved", "slices", "new", "switched", "churn"]
    page.add(table(header, rows) + stamp)
    for entry in history[:APPROVALS_DETAILED]:
        if changes := [[code(c["slice"]), c["from"], c["to"]] for c in _switches(entry)]:
            summary = f"What release {entry['release_id']} switched"
            page.add(folded(summary, table(["slice", "from", "to"], changes)))


def skill_page(page: Page, station: Station) -> None:
    skill = live_skill(station.site, station.var, station.now)
    if not skill["slices"]:
        page.add(note("No release is in service under the present code and settings."))
        return
    stamp = station.release_mark(station.releases[skill["release"]["release_id"]])
    page.say(
        "What was really served, scored against the station. Each method stands beside the loss "
        "that its backtest promised, and beside the better plain blend on the same cases."
    )
    tally = Counter(row["verdict"] for row in skill["slices"])
    labels = {"pass": "Keeping their promise", "fail": "Failing", "too_early": "Too early to say"}
    page.add(cards((label, tally[verdict], "slices") for verdict, label in labels.items()))
    by_slice = {row["slice"]: row for row in skill["slices"]}
    if not any(row["cases"] for row in by_slice.values()):
        page.add(note("No served value has met its observation yet, so there are only promises."))
    for product, names in groupby(in_order(by_slice), lambda name: slice_of(name).product):
        page.heading(product.capitalize(), product)
        rows = [
            [
                *_named(row["slice"]),
                row["method"],
                figure(row["promised"], "#.3g"),
                figure(row["error"], "#.3g"),
                figure(row["yardstick_error"], "#.3g"),
                row["cases"],
                badge(row["verdict"].replace("_", " "), _VERDICTS[row["verdict"]]),
            ]
            for row in map(by_slice.__getitem__, names)
        ]
        header = ["variable", "lead", "method", "promised", "realised", "blend", "cases", "verdict"]
        page.add(table(header, rows) + stamp)


def release_pages(station: Station) -> Iterator[Page]:
    return (_release_page(station, release) for release in station.releases.values())


def _release_page(station: Station, release: Release) -> Page:
    page = station.page(f"release-{release.id}", f"Release {release.id}")
    choices, stamp = release.content.choices, station.release_mark(release)
    in_service = station.snapshot.current and station.snapshot.current.release.id == release.id
    page.say(
        badge("in service", "good") if in_service else badge("superseded", "plain"),
        f" The method for each of {count(len(choices), 'slice')}, and the evaluation that earned "
        "it the place. Skill is the share of the equal-weight blend's loss that it saved there.",
    )
    cutoff = release.content.training_cutoff
    history = station.link(page, "all releases", "releases")
    page.add(
        facts(
            {
                "published": when(release.published_at),
                "data up to": cutoff and when(cutoff),
                "history": history,
            }
        )
    )
    for product, names in groupby(in_order(choices), lambda name: slice_of(name).product):
        page.heading(product.capitalize(), product)
        rows = [
            [
                *_named(name),
                (choice := choices[name]).method,
                figure(choice.skill, "+.0%"),
                figure(choice.p_value, ".3f"),
                choice.cases,
                choice.runner_up,
                station.evaluation_link(page, choice.evaluation_id, name),
            ]
            for name in names
        ]
        header = ["variable", "lead", "method", "skill", "p-value", "cases", "runner-up"]
        page.add(table([*header, "evaluation"], rows) + stamp)
    return page


def _named(name: str) -> tuple[Cell, Cell]:
    _, variable, bucket = slice_of(name)
    return Cell(variable_label(variable), "time", anchor=name), Cell(bucket, "time")


def _switches(entry: Json) -> list[Json]:
    return [change for change in entry["changes"] if change["from"] and change["to"]]


def _bar(share: float) -> Cell:
    return Cell(f"{share:.0%}", "num bar", f"--share: {share:.0%}")
