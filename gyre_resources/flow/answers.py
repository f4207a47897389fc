"""Solutions as the JSON that users get."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import GyreError
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.estimate import Estimate, Quality
from gyre_kernels.flow.solve import Flow, Solution
from gyre_kernels.flow.stream import stream_function
from gyre_resources.core.steps import Json


def solution(solved: Solution, gradients: Json, estimates: Mapping[str, Estimate]) -> Json:
    qualities = [found.quality for found in estimates.values()]
    return {
        "outputs": solved.outputs,
        "gradients": gradients,
        "error_estimates": {name: found.error for name, found in estimates.items()},
        "estimate_quality": max(qualities, key=get_args(Quality).index, default=None),
        "estimate_details": {
            name: {"quality": found.quality, "reason": found.reason}
            for name, found in estimates.items()
        },
        "parameters": dict(solved.problem.case.parameters),
        "degree": solved.degree,
        "cells": len(solved.problem.mesh.cells),
        "unknowns": solved.unknowns,
    }


def failure(case: Case, error: GyreError) -> Json:
    return {
        "status": "failed",
        "error": f"{error.problem}. {error.remedy}".strip(),
        "outputs": {},
        "parameters": dict(case.parameters),
        "degree": case.degree,
    }


def convergence(rows: list[Json]) -> Json:
    """An order study. Errors are from the highest degree, corrected by its estimate if any."""
    finest = [row for row in rows if row["status"] == "succeeded"][-1]
    corrections = finest["error_estimates"]
    best = {name: value + corrections.get(name, 0) for name, value in finest["outputs"].items()}
    for row in rows:
        known = row["outputs"] if corrections or row is not finest else {}
        row["errors"] = {name: best[name] - value for name, value in known.items()}
    return {"outputs": finest["outputs"], "degree": finest["degree"], "points": rows}


def with_stream(solved: Solution) -> Flow:
    return replace(solved.flow, fields={**solved.flow.fields, "psi": stream_function(solved)})


def samples(flow: Flow, lines: Mapping[str, NDArray[np.float64]]) -> Json:
    """Along each line of (point, x or y), with None outside the fluid; and the extremes of ψ."""
    found: Json = {"lines": {}, "stream_function": None}
    for name, points in lines.items():
        columns = {"x": points[:, 0], "y": points[:, 1], **flow.sample(points)}
        found["lines"][name] = {
            field: np.where(np.isnan(values), np.array(None), values).tolist()
            for field, values in columns.items()
        }
    if "psi" in flow.fields:
        (low, low_at), (high, high_at) = (extreme(flow, "psi", sign) for sign in (-1, 1))
        found["stream_function"] = {"min": low, "min_at": low_at, "max": high, "max_at": high_at}
    return found


def extreme(flow: Flow, field: str, sign: int) -> tuple[float, list[float]]:
    """A field's greatest (1) or least (-1) value and its place, by looking ever closer."""
    values = flow.fields[field]
    cell, node = np.unravel_index(np.argmax(sign * values), values.shape)
    place, reach = flow.coordinates[:, cell, node], np.ptp(flow.coordinates[:, cell], axis=1)
    stencil = np.stack(np.meshgrid(*2 * [np.linspace(-1, 1, 9)]), axis=-1).reshape(-1, 2)
    alone, best = replace(flow, fields={field: values}), values[cell, node]
    for level in range(7):
        trials = place + stencil * reach * 2 / flow.degree / 4**level
        found = np.nan_to_num(sign * alone.sample(trials)[field], nan=-np.inf)
        if found.max() > sign * best:
            place, best = trials[found.argmax()], sign * found.max()
    return float(best), place.tolist()
