"""Charts and downloads. Pages ask for them, and they are made while the generator runs."""

import io
import re
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from gyre_docs.builder.evidence import PACKAGE, Entry
from gyre_docs.builder.markup import NOTHING, Page, slug, tag
from gyre_resources.core.code import files_below, installed_version
from gyre_resources.core.files import digest_file, digest_json, write_atomic
from gyre_resources.core.steps import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_PER_INCH = 170  # of the parts that are too intricate for vectors
MOST_PATHS = 300


class Attachments:
    def __init__(self, cache_folder: Path) -> None:
        self._cache = cache_folder
        self._charts: dict[str, tuple[str, Callable[[], Figure]]] = {}
        self._downloads: dict[str, Path] = {}

    def chart(self, page: Page, alt: str, identity: object, function: str, *data: Any) -> Markup:
        """`identity` is JSON that settles the picture, so that it is drawn only once."""
        name = digest_json([identity, function, _chart_version()])[:16]
        self._charts[name] = alt, lambda: resolve_name(function)(*data)
        images = [
            tag("img", src=page.href(f"charts/{name}-{t}.svg"), alt=alt, css=t, loading="lazy")
            for t in ("light", "dark")
        ]
        return tag("div", *images, css="chart scroll", tabindex=0)

    def plot(self, page: Page, entry: Entry) -> Markup:
        """The chart that the step shows in Dagster's UI."""
        step, record = entry.step, entry.record
        if not (step.plot and record and "outputs" in record):
            return NOTHING
        outcome, alt = Outcome(record["outputs"], record["stamps"]), f"Chart of {step.name}"
        return self.chart(page, alt, record["data_version"], step.plot, outcome, entry.folder)

    def download(self, page: Page, path: Path, label: str) -> Markup:
        name = f"records/{path.parent.name}/{slug(path.name)}"
        self._downloads[name] = path
        return tag("a", label, href=page.href(name), download=path.name)

    def write(self, folder: Path) -> list[str]:
        """Gives what could not be drawn: a page is not withheld for want of one picture."""
        troubles = []
        (folder / "charts").mkdir(parents=True)
        for name, (alt, draw) in self._charts.items():
            kept = self._cache / f"{name}.svg"
            try:
                if not kept.exists():
                    write_atomic(kept, _svg(draw()))
                svg = kept.read_text("utf-8")
            except Exception as error:
                troubles.append(f"{alt} cannot be drawn: {error!r}")
                svg = _APOLOGY
            (folder / "charts" / f"{name}-light.svg").write_text(svg, "utf-8")
            (folder / "charts" / f"{name}-dark.svg").write_text(_darkened(svg), "utf-8")
        for path in self._cache.glob("*.svg"):
            if path.stem not in self._charts:
                path.unlink()
        for name, path in self._downloads.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)
        return troubles


_APOLOGY = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 648 30"><text y="20" fill="gray" '
    'font-family="sans-serif" font-size="11">This chart could not be drawn.</text></svg>'
)


@cache
def _chart_version() -> list[str | None]:
    sources = [*files_below(PACKAGE / "charts"), Path(__file__)]
    return [installed_version("matplotlib"), *map(digest_file, sources)]


def _svg(figure: "Figure") -> str:
    import matplotlib
    from matplotlib.collections import Collection, QuadMesh, TriMesh
    from matplotlib.contour import ContourSet

    for axes in figure.axes:
        for each in axes.collections:
            is_field = isinstance(each, QuadMesh | TriMesh | ContourSet)
            if is_field or (isinstance(each, Collection) and len(each.get_paths()) > MOST_PATHS):
                each.set_rasterized(True)
    written = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gyre"}):
        figure.savefig(written, format="svg", dpi=DOTS_PER_INCH, metadata={"Date": None})
    return written.getvalue()


def _darkened(svg: str) -> str:
    """Exchanging the palette's colours costs nothing, and drawing again as much as the first."""
    return re.sub(r"(?<=: )#[0-9a-f]{6}\b", lambda m: _dark_colours().get(m[0], m[0]), svg)


@cache
def _dark_colours() -> dict[str, str]:
    from gyre_docs.charts.style import PALETTES

    light, dark = (
        (p.paper, p.ink, p.muted, p.grid, p.good, p.bad, *p.series) for p in PALETTES.values()
    )
    return dict(zip(light, dark, strict=True))
