"""YAML as people mean it, with the line of every key.

PyYAML parses, but its loaders follow YAML 1.1, where `1e-3` is text, `no` is false, `18:00` is
1080 and a repeated key wins silently. So values are built here, from the parser's events.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

import yaml

from gyre_kernels.core.errors import InputError

MAX_VALUES = 500_000  # with aliases expanded
MAX_CHARACTERS = 20_000_000
MAX_DEPTH = 50

_Parser = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Digits after a leading zero are an identifier, such as a station's, and stay text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")


@dataclass(slots=True)
class Node:
    """A value and where its parts stand."""

    value: Any
    line: int
    children: dict[str | int, "Node"] = field(default_factory=dict)


def parse_scalar(text: str) -> Any:
    """What unquoted text means: null, true, false, a number, or itself."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def parse_yaml(content: bytes, name: str) -> Node:
    try:
        return _Builder(content, name).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        start = error.context_mark
        context = f", {error.context} from line {start.line + 1}" if start else ""
        raise InputError(
            f"not valid YAML: {error.problem}{context}",
            "Indent with spaces, not tabs; close every bracket; quote text with ': ', '{' or '*'.",
            f"{name}:{mark.line + 1}" if mark else name,
        ) from None
    except yaml.YAMLError:
        raise InputError("not UTF-8 text", "Save the file as UTF-8.", name) from None


class _Builder:
    def __init__(self, content: bytes, name: str) -> None:
        self.events = yaml.parse(content, _Parser)
        self.name = name
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.values = self.characters = 0

    def document(self) -> Node:
        root = Node(None, 1)
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                node = self.node(next(self.events), depth=0)
                if root.value is None:
                    root = node
                elif node.value is not None:
                    self.refuse(event, "a second document starts here", "Remove the '---'.")
        return root

    def node(self, event: Any, depth: int) -> Node:
        if depth > MAX_DEPTH:
            self.refuse(event, f"nested more than {MAX_DEPTH} deep", "Check the brackets.")
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            self.refuse(event, f"the tag '{event.tag}' is not supported", "Remove it, or quote it.")
        values, characters = self.values, self.characters
        node = Node(None, event.start_mark.line + 1)
        if isinstance(event, yaml.ScalarEvent):
            node.value = event.value if event.style or event.tag else parse_scalar(event.value)
            self.characters += len(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                node.children[len(node.children)] = self.node(item, depth + 1)
            node.value = [child.value for child in node.children.values()]
        else:
            node.children = self.mapping(depth)
            node.value = {key: child.value for key, child in node.children.items()}
        self.count(event, 1, 0)
        if event.anchor:
            self.anchors[event.anchor] = node, self.values - values, self.characters - characters
        return node

    def mapping(self, depth: int) -> dict[str | int, Node]:
        own: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                self.refuse(key, "a key must be a plain name", "Quote text that holds brackets.")
            if key.value in own:
                first = f"Keep this one or the one on line {own[key.value].line}."
                self.refuse(key, f"the key '{key.value}' is repeated", first)
            self.characters += len(key.value)
            node = self.node(next(self.events), depth + 1)
            if key.value != "<<":
                own[key.value] = Node(node.value, _line(key), node.children)
                continue
            for source in node.children.values() if isinstance(node.value, list) else [node]:
                if not isinstance(source.value, dict):
                    self.refuse(key, "'<<' merges mappings only", "Give it an alias of a mapping.")
                merged = source.children | merged
        return merged | own

    def alias(self, event: yaml.AliasEvent) -> Node:
        if event.anchor not in self.anchors:
            remedy = f"Define &{event.anchor} above, or quote text that starts with '*'."
            self.refuse(event, f"unknown alias *{event.anchor}", remedy)
        node, values, characters = self.anchors[event.anchor]
        self.count(event, values, characters)
        return node

    def count(self, event: yaml.Event, values: int, characters: int) -> None:
        self.values += values
        self.characters += characters
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            self.refuse(
                event,
                f"too large: over {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters",
                "Split the file, or use fewer aliases: each counts in full.",
            )

    def refuse(self, event: yaml.Event, problem: str, remedy: str) -> NoReturn:
        raise InputError(problem, remedy, f"{self.name}:{_line(event)}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
