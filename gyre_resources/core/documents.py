"""Cases, sites and pipelines, from a file or a dict, checked with errors that give the place."""

import os
import re
import reprlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from gyre_kernels.core.errors import InputError
from gyre_resources.core.names import suggest
from gyre_resources.core.yaml_text import Node, parse_scalar, parse_yaml

MAX_FILE_BYTES = 4_000_000

Key = str | int
M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
    """The base of all that users write: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    context = {"key": str(key), "remedy": suggest(str(key), known)}
                    raise PydanticCustomError("unknown_key", "unknown key '{key}'", context)
        return data


@dataclass(frozen=True)
class Document:
    """Parsed YAML, or a dict, that remembers where it came from."""

    name: str
    folder: Path  # what its paths are relative to
    root: Node

    @classmethod
    def read(cls, source: Path | Mapping[str, Any], name: str = "") -> "Document":
        """`name` says what a dict is, such as "case", in messages."""
        if isinstance(source, Mapping):
            return cls(name, Path.cwd(), _node_of(source))
        source = source.absolute()
        name = display_path(source)
        try:
            with source.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read: {error.strerror}", "Check the path.", name) from None
        if len(content) > MAX_FILE_BYTES:
            problem = f"too large: over {MAX_FILE_BYTES:,} bytes"
            raise InputError(problem, "Split it, and keep data in files of their own.", name)
        return cls(name, source.parent, parse_yaml(content, name))

    @property
    def data(self) -> Any:
        return self.root.value

    def parse(self, model: type[M]) -> M:
        if self.data is None:
            keys = ", ".join(model.model_fields)
            raise self.error("the file is empty", f"Its keys are: {keys}.")
        return self.validate(model, self.data)

    def validate(self, model: type[M], data: Any, *at: Key) -> M:
        """Check `data`, which stands for the part of the document under the keys `at`."""
        try:
            return model.model_validate(data)
        except ValidationError as failure:
            raise self.explain(failure.errors(), *at) from None

    def explain(self, errors: Iterable[ErrorDetails], *at: Key) -> InputError:
        # A union reports a failure for each member; the one that got furthest is the one meant.
        def relevance(error: ErrorDetails) -> tuple[int, bool]:
            wrong_type = error["type"].endswith("_type") or error["type"] == "missing"
            return len(self._walk((*at, *_location(error)))[0]), not wrong_type

        error = max(errors, key=relevance)
        return self.error(*_describe(error), *at, *_location(error))

    def error(self, problem: str, remedy: str, *keys: Key) -> InputError:
        return InputError(problem, remedy, self.place(*keys))

    def place(self, *keys: Key) -> str:
        """Such as ``cases/wing.yaml:7: physics.viscosity``."""
        found, node = self._walk(keys)
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in found)
        start = f"{self.name}:{node.line}" if node.line else self.name
        return ": ".join(filter(None, (start, path.removeprefix("."))))

    def path(self, written: str | Path) -> Path:
        """A path as written in the document."""
        return (self.folder / Path(written).expanduser()).resolve()

    def _walk(self, keys: Iterable[Key]) -> tuple[list[Key], Node]:
        """Follow those keys that exist: pydantic mixes in the names of a union's members."""
        found, node = [], self.root
        for key in keys:
            if key in node.children:
                found.append(key)
                node = node.children[key]
        return found, node


def parse_assignments(
    assignments: Iterable[str], option: str = "--set", as_text: Container[str] = ()
) -> dict[str, Any]:
    """`name=value` options. A value reads as it would in a file, and a list as `[1, 2]`."""
    values = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not (name and equals and (text or name in as_text)):
            raise InputError(f"'{assignment}' sets nothing", "Write NAME=VALUE.", option)
        if name in values:
            raise InputError(f"'{name}' is set twice", "Keep one of them.", option)
        structured = text[:1] + text[-1:] in ("[]", "{}", '""', "''")
        if name in as_text:
            values[name] = text
        elif structured:
            values[name] = parse_yaml(text.encode(), option).value
        else:
            values[name] = parse_scalar(text)
    return values


def display_path(path: Path) -> str:
    """As short as the working directory allows."""
    path = Path(os.path.normpath(path))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _node_of(value: Any) -> Node:
    if isinstance(value, Mapping):
        children: dict[Key, Node] = {str(key): _node_of(item) for key, item in value.items()}
        return Node({key: child.value for key, child in children.items()}, 0, children)
    if isinstance(value, list | tuple):
        children = dict(enumerate(map(_node_of, value)))
        return Node([child.value for child in children.values()], 0, children)
    return Node(str(value) if isinstance(value, Path) else value, 0)


def _location(error: ErrorDetails) -> tuple[Key, ...]:
    unknown = (error["ctx"]["key"],) if error["type"] == "unknown_key" else ()
    return (*error["loc"], *unknown)


def _describe(error: ErrorDetails) -> tuple[str, str]:
    """The problem and its remedy."""
    context, given = error.get("ctx", {}), reprlib.repr(error["input"])
    match error["type"]:
        case "unknown_key":
            return error["msg"], context["remedy"]
        case "missing" if isinstance(error["loc"][-1], str):
            return f"'{error['loc'][-1]}' is missing", "Add it."
        case "literal_error" | "enum":
            choices = re.findall(r"'([^']*)'", context["expected"])
            return f"{given} is not one of the choices", suggest(str(error["input"]), choices)
        case "value_error":
            cause = context["error"]
            problem, _, remedy = str(cause).partition("\n")
            return problem, remedy or "Correct the value."
        case "model_type" | "dict_type" | "model_attributes_type":
            return f"{given} is not a mapping", "Write keys and values, such as {name: value}."
    return f"{given} is not valid here", error["msg"].replace("Input should", "It should") + "."
