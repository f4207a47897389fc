"""A stage's outputs as Markdown, in which whatever users wrote stays text."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gyre_kernels.pipelines.references import as_text

MOST_ROWS = 200
LONGEST_CELL = 300


def flatten(value: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted names."""
    flat: dict[str, Any] = {}
    for key, item in value.items():
        flat |= flatten(item, f"{prefix}{key}.") if isinstance(item, dict) else {prefix + key: item}
    return flat


def summarise(outputs: Mapping[str, Any]) -> str:
    """One table of the single values, and one for each list of mappings."""
    flat = flatten(outputs)
    lists = {name: value for name, value in flat.items() if _is_table(value)}
    singles = [(name, value) for name, value in flat.items() if name not in lists]
    parts = [table(["output", "value"], singles)] if singles else []
    for name, items in lists.items():
        rows = [flatten(item) for item in items]
        columns = list({key: None for row in rows for key in row if not _is_table(row[key])})
        cells = [[row.get(column) for column in columns] for row in rows]
        parts += [f"**{escape(name)}**", table(columns, cells)]
    return "\n\n".join(parts)


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(cells: Iterable[Any]) -> str:
        return "| " + " | ".join(map(_cell, cells)) + " |"

    lines = [line(header), "|" + "---|" * len(header), *map(line, rows[:MOST_ROWS])]
    more = [f"\n… and {len(rows) - MOST_ROWS} more rows."] if len(rows) > MOST_ROWS else []
    return "\n".join(lines + more)


def escape(text: str) -> str:
    """On one line, and with nothing that Markdown or HTML would act on."""
    marks = r"[\\`*\[\]|#~!$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    marked = re.sub(marks, r"\\\g<0>", " ".join(text.split()))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    text = "" if value is None else as_text(value)
    return escape(text if len(text) <= LONGEST_CELL else text[:LONGEST_CELL] + "…")


def _is_table(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(row, dict) for row in value)
