"""The mark beside each chart and table: whether the present code made it, and from what."""

from functools import cache

from markupsafe import Markup

from gyre_docs.builder.markup import badge, code, duration, facts, tag, when
from gyre_resources.core.code import code_version
from gyre_resources.core.steps import Json

present_version = cache(code_version)


def is_current(record: Json, subjects: tuple[str, ...]) -> bool:
    """A result whose code changed while it ran has no version that can be vouched for."""
    return record["code_version"] == present_version(subjects) and not record.get("code_changed")


def mark(record: Json, subjects: tuple[str, ...]) -> Markup:
    current, revision = is_current(record, subjects), record.get("revision", "")
    made = record.get("created_at")
    summary = [
        tick(current),
        *([revision_label(revision)] if revision else []),
        *([tag("span", when(made))] if made else []),
        *([badge("clock set by hand", "warn")] if record.get("clock_overridden") else []),
    ]
    details = {
        "code version": code(record["code_version"]),
        "present code": None if current else code(present_version(subjects)),
        "covers": ", ".join(subjects),
        "remark": "Code or inputs changed while it ran." if record.get("code_changed") else None,
        "revision": revision and code(revision),
        "key": record.get("key") and code(record["key"]),
        "Gyre": record.get("gyre_version"),
        "device": record.get("device"),
        "took": duration(record["duration_s"]) if "duration_s" in record else None,
    }
    css = f"mark {'current' if current else 'mismatch'}"
    return tag("details", tag("summary", *summary), facts(details), css=css, data_search_exclude=1)


def tick(current: bool) -> Markup:
    return badge("✓ present code", "good") if current else badge("≠ made by other code", "bad")


def revision_label(revision: str) -> Markup:
    commit, _, rest = revision.partition("+")
    if rest.startswith("dirty"):
        return tag("span", code(commit[:8]), " ", badge("dirty", "warn"))
    return code(revision if rest else commit[:8])
