"""What an asset shows in Dagster's UI: its numbers, its provenance and its plot."""

import base64
import math
from typing import Any

import dagster as dg

from gyre_kernels.pipelines.summary import flatten, summarise
from gyre_resources.core.steps import Json, Step
from gyre_resources.engine.executor import Attempt, Executor
from gyre_resources.engine.plots import plot_png

MOST_NUMBERS = 40
MOST_MARKDOWN = 50_000


def describe(step: Step, attempt: Attempt, executor: Executor) -> dict[str, Any]:
    result, store = attempt.result, executor.store
    assert result
    assert attempt.slot
    shown: dict[str, Any] = {}
    if png := plot_png(step, result, store, executor.progress):
        image = base64.b64encode(png).decode()
        shown["plot"] = dg.MetadataValue.md(f"![plot](data:image/png;base64,{image})")
    report = result.folder / "report.md"
    summary = report.read_text("utf-8") if report.exists() else summarise(result.outcome.outputs)
    own = {
        "summary": dg.MetadataValue.md(summary[:MOST_MARKDOWN]),
        "cache_hit": result.cache_hit,
        "why": "; ".join(attempt.reasons) or "a stored result has the same key",
        "provenance": dg.MetadataValue.json(result.provenance),
        "files": dg.MetadataValue.path(result.folder),
        "record": dg.MetadataValue.path(store.record_path(attempt.slot)),
    }
    return shown | numbers(result.outcome.outputs) | shown | own


def numbers(outputs: Json) -> dict[str, float]:
    """Dagster charts these over an asset's history."""
    finite = [
        (name.removeprefix("outputs."), value)
        for name, value in flatten(outputs).items()
        if type(value) in (int, float) and math.isfinite(value)
    ]
    return dict(finite[:MOST_NUMBERS])
