"""Plots of results. They are outside the key, and drawn once for each result and chart code."""

import io
from functools import cache
from pkgutil import resolve_name

from gyre_resources.core.code import SOURCE_ROOT, files_below
from gyre_resources.core.files import digest_file, digest_json, write_atomic
from gyre_resources.core.steps import Result, Step
from gyre_resources.engine.isolation import Progress
from gyre_resources.engine.store import Store

DOTS_PER_INCH = 100


def plot_png(step: Step, result: Result, store: Store, progress: Progress) -> bytes | None:
    if step.plot is None:
        return None
    name = f"{result.data_version}-{digest_json([step.plot, _chart_version()])[:16]}.png"
    path = store.root / "plots" / name
    if not path.exists():
        image = io.BytesIO()
        try:
            figure = resolve_name(step.plot)(result.outcome, result.folder)
            figure.savefig(image, format="png", dpi=DOTS_PER_INCH)
        except Exception as error:  # a sound result is not withheld for want of its picture
            progress(f"{step.name}: cannot draw its plot: {error!r}")
            return None
        write_atomic(path, image.getvalue())
    return path.read_bytes()


@cache
def _chart_version() -> list[str]:
    return [digest_file(path) for path in files_below(SOURCE_ROOT / "gyre_docs" / "charts")]
