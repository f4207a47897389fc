"""Why a step has to run: how its recipe differs from the one that it last had."""

import reprlib
from collections.abc import Iterator
from typing import Any

from gyre_resources.core.documents import display_path
from gyre_resources.core.steps import Json
from gyre_resources.engine.keys import Recipe
from gyre_resources.engine.store import Store

MOST_NAMED = 5


def why_it_runs(recipe: Recipe, store: Store) -> list[str]:
    if recipe.always_runs:
        return [recipe.always_runs]
    if same := store.read(recipe.key):
        failed = same["status"] == "failed"
        return ["it failed last time" if failed else "its stored files are missing or damaged"]
    if (slot := store.latest(recipe.step.name)) is None:
        return ["it has not run yet"]
    if (last := store.read(slot)) is None:
        return ["its record is missing or damaged"]
    return list(_changes(recipe, last, store)) or ["what it reads changed while it last ran"]


def _changes(recipe: Recipe, last: Json, store: Store) -> Iterator[str]:
    now = recipe.ingredients
    for name in ("type", "function", "device"):
        yield from _values(name, last[name], now[name])
    yield from _values("input", last["inputs"], now["inputs"], " ")
    yield from _values("state", last["state"], now["state"], " ")
    for role in _differing(last["input_files"], now["input_files"]):
        path = recipe.binding.files.get(role)
        yield f"file {display_path(path) if path else role} changed"
    for role in _differing(last["upstream"], now["upstream"]):
        yield f"upstream {recipe.step.upstream.get(role, role)} changed"
    if last["code_version"] != now["code_version"]:
        yield _named("code", store.manifest(last["code_version"]), recipe.code.manifest)
    if recipe.tree and last["work_tree"] != now["work_tree"]:
        yield _named("the work tree", store.manifest(last["work_tree"]), recipe.tree.manifest)


def _values(name: str, old: Any, new: Any, joiner: str = ".") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in _differing(old, new):
            yield from _values(f"{name}{joiner}{key}", old.get(key), new.get(key))
    elif old != new:
        yield f"{name} changed from {reprlib.repr(old)} to {reprlib.repr(new)}"


def _named(what: str, old: Json, new: Json) -> str:
    names = _differing(old, new)
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return f"{what} changed: {', '.join(names[:MOST_NAMED])}{more}" if old else f"{what} changed"


def _differing(old: Json, new: Json) -> list[str]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))
