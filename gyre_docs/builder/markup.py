"""Pages, and the HTML in them. Any string that is not `Markup` stays text."""

import math
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from markupsafe import Markup, escape

from gyre_resources.core.files import digest_json

MOST_ROWS = 500
NOTHING = Markup("")


@dataclass(frozen=True)
class Cell:
    content: object
    css: str = ""
    style: str = ""
    anchor: str = ""


@dataclass
class Page:
    """Markdown for the generator, which takes its headings for the contents and the search."""

    path: str  # below the site's root, with no suffix
    title: str
    label: str = ""  # in the navigation, if not its title
    searchable: bool = True
    blocks: list[str] = field(default_factory=list)

    def add(self, *blocks: Markup) -> None:
        self.blocks += [str(tag("div", block, css="block")) for block in blocks if block]

    def say(self, *parts: object) -> None:
        self.blocks.append(str(tag("p", *parts)))

    def heading(self, text: str, anchor: str = "", level: int = 2) -> None:
        self.blocks.append(f"{'#' * level} {_inert(text)} {{#{slug(anchor or text)}}}")

    def href(self, file: str) -> str:
        return posixpath.relpath(file, posixpath.dirname(self.path) or ".")

    def link(self, content: object, path: str, anchor: str = "", **attributes: str) -> Markup:
        fragment = f"#{slug(anchor)}" if anchor else ""
        return tag("a", content, href=self.href(f"{path}.html") + fragment, **attributes)

    def markdown(self) -> str:
        front = "" if self.searchable else "---\nsearch: {exclude: true}\n---\n"
        return front + "\n\n".join([f"# {_inert(self.title)}", *self.blocks]) + "\n"


def tag(name: str, /, *content: object, css: str = "", **attributes: object) -> Markup:
    given = {"class": css, **{key.replace("_", "-"): value for key, value in attributes.items()}}
    written = "".join(f' {key}="{_text(value)}"' for key, value in given.items() if value != "")
    closing = "" if name == "img" else f"{''.join(map(_text, content))}</{name}>"
    return Markup(f"<{name}{written}>{closing}")


def code(text: object) -> Markup:
    return tag("code", text)


def badge(text: str, tone: str) -> Markup:
    """The tone is good, bad, warn or plain."""
    return tag("span", text, css=f"badge {tone}")


def verdict(passed: bool) -> Markup:
    return badge("passed", "good") if passed else badge("failed", "bad")


def note(*parts: object, tone: str = "plain") -> Markup:
    return tag("p", *parts, css=f"note {tone}")


def folded(summary: str, *content: Markup) -> Markup:
    return tag("details", tag("summary", summary), *content, css="fold")


def cards(items: Iterable[tuple[object, object, object]]) -> Markup:
    """Each has a label, a headline and a remark."""
    made = [
        tag("div", tag("span", label), " ", tag("strong", headline), " ", tag("small", remark))
        for label, headline, remark in items
    ]
    return tag("div", *made, css="cards") if made else NOTHING


def facts(pairs: Mapping[str, object]) -> Markup:
    known = {name: value for name, value in pairs.items() if value not in (None, "")}
    return tag("dl", *(tag("dt", k) + tag("dd", _shown(v)) for k, v in known.items()), css="facts")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Markup:
    """A column that is empty throughout is left out, and one of numbers is set to the right."""
    body = [[c if isinstance(c, Cell) else Cell(c) for c in row] for row in rows]
    kept = [k for k in range(len(header)) if any(r[k].content not in (None, "") for r in body)]
    if not kept:
        return NOTHING
    sides = {k: "num" if any(_is_figure(row[k]) for row in body) else "" for k in kept}

    def line(name: str, cells: Sequence[Cell]) -> Markup:
        return tag("tr", *(_cell(name, cells[k], sides[k]) for k in kept))

    head = tag("thead", line("th", [Cell(name) for name in header]))
    lines = tag("tbody", *(line("td", row) for row in body[:MOST_ROWS]))
    whole = tag("div", tag("table", head, lines, css="data"), css="scroll", tabindex=0)
    more = len(body) - MOST_ROWS
    return whole + (note(f"The record has {more:,} more rows.") if more > 0 else NOTHING)


def figure(value: float | None, form: str) -> Cell:
    return Cell(None if value is None else format(value, form), "num")


def number(value: float, digits: int = 4) -> str:
    whole = isinstance(value, int) or (math.isfinite(value) and abs(value) >= 10**digits > 1)
    return f"{value:,.0f}" if whole and abs(value) < 1e15 else f"{value:.{digits}g}"


def duration(seconds: float) -> str:
    for unit, size, limit in (("ms", 1e-3, 1), ("s", 1, 120), ("min", 60, 7200)):
        if seconds < limit:
            return f"{number(seconds / size, 3)} {unit}"
    return f"{number(seconds / 3600, 3)} h"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def when(time: str | datetime) -> str:
    instant = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{instant.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def slug(name: str) -> str:
    """For a file or an anchor. Different names stay different, even to a case-blind disk."""
    plain = re.sub(r"[^a-z0-9_.-]+", "-", name.lower()).strip("-.")[:60]
    return plain if plain == name else f"{plain}-{digest_json(name)[:4]}".lstrip("-")


def _cell(name: str, cell: Cell, side: str) -> Markup:
    css = cell.css if cell.css.startswith(side) else f"{side} {cell.css}".strip()
    anchor = slug(cell.anchor) if cell.anchor else ""
    return tag(name, _shown(cell.content), css=css, style=cell.style, id=anchor)


def _is_figure(cell: Cell) -> bool:
    return cell.css.startswith("num") or type(cell.content) in (int, float)


def _shown(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return number(value)
    if isinstance(value, list | tuple):
        return Markup(", ").join(escape(_shown(each)) for each in value)
    return "" if value is None else value


def _text(value: object) -> str:
    """On one line, since an empty one could end the block for Markdown."""
    return value if isinstance(value, Markup) else re.sub(r"[\r\n]", "&#10;", str(escape(value)))


def _inert(text: str) -> str:
    return re.sub(r"[^\w ,.'()/-]|_", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
