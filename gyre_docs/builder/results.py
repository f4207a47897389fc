"""A page for each case and each pipeline, with a section for each of its steps."""

from collections.abc import Callable, Iterator, Sequence

from markupsafe import Markup

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.evidence import Entry
from gyre_docs.builder.markup import (
    NOTHING,
    Page,
    badge,
    cards,
    code,
    count,
    duration,
    facts,
    figure,
    folded,
    note,
    number,
    slug,
    table,
    tag,
    verdict,
)
from gyre_docs.builder.provenance import is_current, mark, tick
from gyre_docs.builder.verification import study_path
from gyre_kernels.pipelines.summary import flatten
from gyre_resources.core.steps import Json

FULL = ".10g"
MOST_CARDS = 6


def result_pages(entries: Sequence[Entry], attachments: Attachments) -> dict[str, list[Page]]:
    """By the project's folder."""
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.step.group.startswith(("cases/", "pipelines/")):
            groups.setdefault(entry.step.group, []).append(entry)
    pages: dict[str, list[Page]] = {}
    for group, members in groups.items():
        folder, _, name = group.partition("/")
        page = Page(group_path(group), f"{folder[:-1].capitalize()} {name}", name)
        if folder == "pipelines":
            page.say(f"{count(len(members), 'stage')}, each as it last ran.")
            page.add(steps_table(page, members))
        for entry in members:
            if folder == "pipelines":
                page.heading(entry.step.part)
            add_result(page, entry, attachments)
        pages.setdefault(folder, []).append(page)
    return pages


def group_path(group: str) -> str:
    folder, _, name = group.partition("/")
    return f"project/{folder}/{slug(name)}" + ("/data" if folder == "sites" else "-results")


def steps_table(page: Page, entries: Sequence[Entry]) -> Markup:
    def row(entry: Entry) -> list[object]:
        step, record = entry.step, entry.record
        anchor = "" if step.group.startswith("cases/") else step.part
        label = step.part if group_path(step.group) == page.path else step.name
        return [
            page.link(label, group_path(step.group), anchor),
            step.kind if step.kind != step.part else None,
            status(entry),
            record and tick(is_current(record, step.subjects)),
            record and duration(record["duration_s"]),
        ]

    return table(["step", "type", "status", "provenance", "took"], map(row, entries))


def status(entry: Entry) -> Markup:
    if not entry.record:
        return badge("not run", "plain")
    if entry.record["status"] == "failed":
        return badge("failed", "bad")
    warned = not all(check["passed"] for check in entry.record["checks"].values())
    return badge("check failed", "warn") if warned else badge("succeeded", "good")


def add_result(page: Page, entry: Entry, attachments: Attachments, *, plot: bool = True) -> None:
    step, record = entry.step, entry.record
    page.say(step.description)
    if not record:
        page.add(note("This has not run yet. ", code("gyre run"), " runs it."))
        return
    stamp = mark(record, step.subjects)
    # What a command prints may hold secrets, and a site is for showing to others.
    if "error" in record and step.kind != "shell":
        page.add(note(record["error"].partition("\n")[0], tone="bad"))
    if chart := attachments.plot(page, entry) if plot and step.kind != "verify" else NOTHING:
        page.add(chart + stamp)
    shown = _VIEWS.get(step.kind, _anything)(page, entry.outputs) if entry.outputs else ()
    checks = [[code(n), verdict(c["passed"]), c["summary"]] for n, c in _checks(record).items()]
    body = Markup("").join([*shown, table(["check", "verdict", "summary"], checks)])
    if body or not chart:
        page.add((body or tag("p", status(entry))) + stamp)
    if step.kind == "solve" and "stamps" in record:
        page.add(_mechanics(entry.outputs, record["stamps"]))


def _checks(record: Json) -> Json:
    return dict(record.get("checks", {}))


def _solve(page: Page, answer: Json) -> Iterator[Markup]:
    outputs, errors = answer["outputs"], answer["error_estimates"]
    yield cards(
        (name, number(value, 7), f"± {abs(errors[name]):.1e}" if name in errors else "")
        for name, value in [*outputs.items()][:MOST_CARDS]
    )
    parameters = [*answer["parameters"]]
    if errors or answer["gradients"] or len(outputs) > MOST_CARDS:
        rows = [
            [
                code(name),
                figure(value, FULL),
                figure(errors.get(name), "+.2e"),
                answer["estimate_details"].get(name, {}).get("quality"),
                *(figure(answer["gradients"].get(name, {}).get(p), ".6g") for p in parameters),
            ]
            for name, value in outputs.items()
        ]
        header = ["output", "value", "estimated error", "quality"]
        yield table([*header, *(f"∂/∂{name}" for name in parameters)], rows)
    settings = ", ".join(f"{name} = {value:g}" for name, value in answer["parameters"].items())
    size = f"{answer['degree']}, on {answer['cells']:,} cells with {answer['unknowns']:,} unknowns"
    yield facts({"parameters": settings, "degree": size})


def _points(page: Page, answer: Json) -> Iterator[Markup]:
    """A sweep or an order study."""
    points, varied = answer["points"], answer.get("varied", [])
    names = [*{name: None for point in points for name in point["outputs"]}]
    rows = [
        [
            *(figure(point["parameters"][name], ".6g") for name in varied),
            *([None, None] if varied else [point["degree"], point.get("unknowns")]),
            *(figure(point["outputs"].get(name), FULL) for name in names),
            point.get("error"),
        ]
        for point in points
    ]
    yield table([*varied, "degree", "unknowns", *names, "failure"], rows)


def _studies(page: Page, answer: Json) -> Iterator[Markup]:
    rows = [
        [page.link(study["title"], study_path(name)), verdict(study["passed"])]
        for name, study in answer["studies"].items()
    ]
    yield table(["study", "outcome"], rows)


def _anything(page: Page, outputs: Json) -> Iterator[Markup]:
    flat = {name.replace("_", " "): value for name, value in flatten(outputs).items()}
    yield facts({name: value for name, value in flat.items() if _is_simple(value)})
    for name, value in flat.items():
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            rows = [flatten(row) for row in value]
            columns = [*{key: None for row in rows for key in row if _is_simple(row[key])}]
            yield folded(name.capitalize(), table(columns, ([*map(r.get, columns)] for r in rows)))


def _is_simple(value: object) -> bool:
    if isinstance(value, list):
        return 0 < len(value) <= 16 and not any(isinstance(item, list | dict) for item in value)
    return True


def _mechanics(answer: Json, stamps: Json) -> Markup:
    times = {name.removesuffix("_s"): duration(s) for name, s in stamps["timings"].items()}
    history = _anything(Page("", ""), {"iterations": stamps.get("iterations", [])})
    return folded("How the solve went", facts(times), *history)


def _nothing(page: Page, outputs: Json) -> Iterator[Markup]:
    yield from ()


_VIEWS: dict[str, Callable[[Page, Json], Iterator[Markup]]] = {
    "solve": _solve,
    "sweep": _points,
    "order_study": _points,
    "verify": _studies,
    # Their checks, or a site's own pages, say all there is to say.
    **dict.fromkeys(("shell", "assert", "scores", "election", "release", "forecast"), _nothing),
}
