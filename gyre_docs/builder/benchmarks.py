"""The benchmarks' records: headline ratios first, then each one's method and all its figures."""

import re
from collections.abc import Iterator, KeysView

from markupsafe import Markup

from gyre_docs.builder.attachments import Attachments
from gyre_docs.builder.evidence import RECORDS
from gyre_docs.builder.markup import (
    Cell,
    Page,
    badge,
    cards,
    code,
    duration,
    facts,
    folded,
    note,
    number,
    table,
    tag,
)
from gyre_docs.builder.provenance import is_current, mark, tick
from gyre_kernels.pipelines.summary import flatten
from gyre_resources.core.steps import Json
from gyre_resources.engine.store import read_json

# By the name of the script under benchmarks/, which an installed Gyre does not have.
TITLES = {
    "flow": "Flow, beside NGSolve",
    "flow_studies": "Gradients, estimates and sweeps",
    "flow_scaling": "Large meshes",
    "terrain": "Terrain, beside WindNinja",
    "accuracy": "Forecast error, beside grounded-weather-forecast",
    "forecast": "Backtests, beside grounded-weather-forecast",
    "pipelines": "Pipelines, beside DVC and Snakemake",
    "serving": "Issuing a forecast",
    "stations": "Years of station data",
    "service": "The service",
    "gpu": "On a GPU",
}
_WORDS = {
    "solve_s": "solve",
    "newton_step_s": "Newton step",
    "wall_s": "wall time",
    "cpu_s": "CPU time",
    "peak_mb": "peak memory",
    "gyre": "Gyre",
    "ngsolve": "NGSolve",
    "dvc": "DVC",
    "snakemake": "Snakemake",
    "mae": "MAE",
    "main_mae": "MAE of its main branch",
    "crps": "CRPS",
    "cpu": "CPU",
    "gpu": "GPU",
}


def benchmarks_page(attachments: Attachments) -> Page:
    folder = RECORDS / "benchmarks"
    names = TITLES | {p.stem: TITLES.get(p.stem, p.stem) for p in sorted(folder.glob("*.json"))}
    records = {name: read_json(folder / f"{name}.json") for name in names}
    page = Page("benchmarks", "Benchmarks")
    page.heading("Headlines", "headlines")
    page.add(
        cards(
            c for name, r in records.items() if r for c in _headlines(page, name, names[name], r)
        ),
        table(
            ["benchmark", "record"],
            ([page.link(names[n], page.path, n), _standing(r)] for n, r in records.items()),
        ),
    )
    for name, record in records.items():
        page.heading(names[name], name)
        command = code(f"python -m benchmarks.{name}")
        if not record:
            missing = "There is no record of this benchmark, so Gyre claims no figure here. "
            page.add(note(missing, command, " makes one.", tone="warn"))
            continue
        for paragraph in filter(None, record["method"].split("\n\n")):
            parts = " ".join(paragraph.split()).split("`")
            page.say(*(code(part) if k % 2 else part for k, part in enumerate(parts)))
        stamp = mark(record, tuple(record["subjects"]))
        page.add(*(each + stamp for each in _tables(record["results"])))
        source = attachments.download(page, folder / f"{name}.json", f"{name}.json")
        page.add(folded("Machine, versions and record", _setting(record, command, source)))
    return page


def _standing(record: Json) -> Markup:
    if not record:
        return badge("no record", "plain")
    return tick(is_current(record, tuple(record["subjects"])))


def _headlines(
    page: Page, name: str, title: str, record: Json
) -> Iterator[tuple[Markup, str, str]]:
    """Each figure's ratio, from its worst case to its best, unless the record has a summary."""
    ratios: dict[str, list[float]] = {}
    for each in _ratios(record["results"].get("summary", record["results"])):
        for figure, ratio in flatten(each).items():
            if ratio is not None:
                ratios.setdefault(figure, []).append(ratio)
    for figure, values in ratios.items():
        span = " to ".join(dict.fromkeys(map(_times, (min(values), max(values)))))
        cases = f", over {len(values)} cases" if len(values) > 1 else ""
        yield page.link(title, page.path, name), span, _label(figure) + cases


def _ratios(results: Json) -> Iterator[Json]:
    for key, value in results.items():
        if isinstance(value, dict):
            yield from [value] if key == "ratios" else _ratios(value)


def _tables(results: Json, caption: str = "") -> Iterator[Markup]:
    """Rows that have the same figures share a table. A row has a line for each side in it."""
    title = tag("h4", caption) if caption else Markup("")
    if singles := {_label(k): _value(k, v).content for k, v in results.items() if not _is_row(v)}:
        yield title + facts(singles)
    alike: list[dict[str, Json]] = []
    for name, row in results.items():
        if _is_row(row) and _depth(row) > 2:
            yield from _tables(row, f"{caption}: {_label(name)}".lstrip(": "))
        elif _is_row(row):
            figures = flatten(row).keys()
            fitting = (
                g for g in alike if _overlap(figures, flatten(next(iter(g.values()))).keys())
            )
            if (group := next(fitting, None)) is None:
                alike.append(group := {})
            group[name] = row
    for group in alike:
        yield title + _table(group)


def _table(rows: dict[str, Json]) -> Markup:
    lines: list[tuple[str | None, str | None, Json]] = []
    for name, row in rows.items():
        sides = {side: row[side] for side in row if _is_row(row[side])}
        shared = {key: value for key, value in row.items() if key not in sides}
        first, *others = sides or [""]
        lines += [(name, first, sides.get(first, {}) | shared)]
        lines += [(None, side, sides[side]) for side in others]
    columns = [*{k: None for *_, line in lines for k in line if not isinstance(line[k], list)}]
    body = [
        [
            Cell(name and _label(name), "lead" if name else ""),
            tag("strong", "ratio") if side == "ratios" else _label(side or ""),
            *(_ratio(line.get(k)) if side == "ratios" else _value(k, line.get(k)) for k in columns),
        ]
        for name, side, line in lines
    ]
    return table(["", "", *map(_label, columns)], body)


def _setting(record: Json, command: Markup, source: Markup) -> Markup:
    machine = record["machine"]
    return facts(
        {
            "command": command,
            "machine": "{cpu}, {cores} cores, {memory_gb} GB, {system}".format_map(machine),
            "load at the end": machine["load_average"],
            "Python": machine["python"],
            "versions": [f"{name} {version}" for name, version in record["versions"].items()],
            "record": source,
        }
    )


def _is_row(value: object) -> bool:
    return isinstance(value, dict)


def _depth(value: object) -> int:
    return 1 + max(map(_depth, value.values()), default=0) if isinstance(value, dict) else 0


def _overlap(ours: KeysView[str], theirs: KeysView[str]) -> bool:
    return 2 * len(ours & theirs) > len(ours | theirs)


def _label(key: str) -> str:
    def words(part: str) -> str:
        return _WORDS.get(part) or part.removesuffix("_s").removesuffix("_mb").replace("_", " ")

    return ", ".join(map(words, re.split(r"\.(?=[a-z])", key)))


def _value(key: str, value: object) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Cell(value)
    if key.endswith("_s") and not key.endswith("per_s"):
        return Cell(duration(value), "num")
    return Cell(number(value, 3) + " MB" * key.endswith("_mb"), "num")


def _ratio(ratio: float | None) -> Cell:
    return Cell(ratio and badge(_times(ratio), "good" if ratio >= 1 else "bad"), "num")


def _times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}×"
