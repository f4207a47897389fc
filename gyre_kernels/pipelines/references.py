"""`${params.x}` and `${stages.ID.outputs.PATH}`: finding them, and filling them in."""

import json
import keyword
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

# The dot tells a reference from a shell's ${HOME}; a doubled dollar makes it plain text.
REFERENCE = re.compile(r"(?P<escape>\$)?\$\{\s*(?P<path>\w+\.[^{}]*?)\s*\}")

Keys = tuple[str | int, ...]
Lookup = Callable[[str], Any]


def split(path: str) -> list[str]:
    """`points[0].cd` and `points.0.cd` alike."""
    return re.findall(r"[^.\[\]]+", path)


def texts(value: Any, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Every piece of text in a nested value, with the keys that lead to it."""
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts(item, (*keys, key))


def paths(text: str) -> list[str]:
    return [match["path"] for match in REFERENCE.finditer(text) if not match["escape"]]


def fill(value: Any, lookup: Lookup) -> Any:
    """A reference that stands alone keeps its value's type. Within other text it becomes text."""
    if isinstance(value, dict):
        return {key: fill(item, lookup) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, lookup) for item in value]
    if not isinstance(value, str):
        return value
    if (alone := REFERENCE.fullmatch(value)) and not alone["escape"]:
        return lookup(alone["path"])
    return substitute(value, lambda match: as_text(lookup(match["path"])))


def substitute(text: str, replacement: Callable[[re.Match[str]], str]) -> str:
    return REFERENCE.sub(
        lambda match: match[0][1:] if match["escape"] else replacement(match), text
    )


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def splice_condition(text: str, lookup: Lookup) -> tuple[str, dict[str, Any]]:
    """An expression with a variable for each reference, so that no value is read as syntax."""
    values: dict[str, Any] = {}
    taken = {*keyword.kwlist, *re.findall(r"\w+", REFERENCE.sub(" ", text))}

    def variable(match: re.Match[str]) -> str:
        quoted = match["path"] is None
        if not paths(match[0]):
            return fill(match[0], lookup) if quoted else match[0]
        value = as_text(fill(match[0][1:-1], lookup)) if quoted else lookup(match["path"])
        if isinstance(value, str) and not quoted:
            with suppress(ValueError):  # what a command printed is text, though it be a number
                value = json.loads(value)
        name = re.sub(r"\W", "_", "_".join(split(paths(match[0])[0])[1:])).replace("_outputs", "")
        name = name if name[0].isalpha() else f"_{name}"
        while name in taken or values.get(name, value) != value:
            name += "_"
        values[name] = value
        return name

    return re.sub(rf"""'[^']*'|"[^"]*"|{REFERENCE.pattern}""", variable, text), values
