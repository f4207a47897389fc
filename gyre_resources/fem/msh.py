"""Reads Gmsh's MSH 2.2 and 4.1, in ASCII and binary.

meshio is not used: importing it takes longer than a small solve, and it refuses SaveAll files.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.elements import Element

ELEMENTS = {
    15: Element(1),
    **{n: Element(2, k) for k, n in enumerate([1, 8, 26, 27, 28, 62, 63, 64, 65, 66], 1)},
    **{n: Element(3, k) for k, n in enumerate([2, 9, 21, 23, 25, 42, 43, 44, 45, 46], 1)},
    **{n: Element(4, k) for k, n in enumerate([3, 10, 36, 37, 38, 47, 48, 49, 50, 51], 1)},
    **{n: Element(3, k, hollow=True) for k, n in enumerate([20, 22, 24, 52, 53, 54, 55, 56], 3)},
    **{
        n: Element(4, k, hollow=True) for k, n in enumerate([16, 39, 40, 41, 57, 58, 59, 60, 61], 2)
    },
}
SAVE_AGAIN = "Save it from Gmsh as MSH 4.1 or 2.2, as in: gmsh -2 -format msh41 FILE.geo"


@dataclass(frozen=True, eq=False)
class Batch:
    """Elements of one type, from one entity."""

    element: Element
    tags: Indices
    nodes: Indices  # (element, node) -> node tag
    entity: int
    groups: tuple[int, ...]  # physical


@dataclass(frozen=True, eq=False)
class Msh:
    node_tags: Indices
    points: Coordinates  # (node, x, y or z)
    batches: list[Batch]
    line_names: dict[int, str]
    side_marks: dict[str, Indices]  # scikit-fem's: name -> (element, its tag or a bit a side)


class Stream:
    """The numbers of one section, whichever way they are written."""

    def __init__(self, body: bytes, *, binary: bool) -> None:
        self.body, self.at = body, 0
        self.numbers = None if binary else np.array(body.split(), dtype=float)

    def take(self, kind: str, count: int) -> NDArray[Any]:
        if count < 0:
            raise ValueError(count)
        if self.numbers is None:
            found = np.frombuffer(self.body, kind, count, self.at)
            self.at += found.nbytes
        else:
            found = self.numbers[self.at : self.at + count].reshape(count)
            self.at += count
        return found.astype(float if "f" in kind else np.intp)

    def one(self, kind: str) -> int:
        return int(self.take(kind, 1)[0])


def parse_msh(content: bytes) -> Msh:
    header = re.search(
        rb"\$MeshFormat\s+([\d.]+)\s+([01])\s+(\d)[ \t\r]*\n(\x01\0\0\0)?", content[:9999]
    )
    if header is None:
        raise InputError("this is not a Gmsh mesh", SAVE_AGAIN)
    version, binary = header[1].decode(), header[2] == b"1"
    if not (version.startswith("2") or version == "4.1") or (binary and not header[4]):
        raise InputError(f"this kind of MSH {version} is not supported", SAVE_AGAIN)
    listed = list(_sections(content))
    sections, section = dict(listed), "Nodes"
    if "PartitionedEntities" in sections:
        raise InputError("the mesh is partitioned", "Save it in one piece.")
    if "ParametricNodes" in sections:
        raise InputError("the nodes are parametric", "Save it as 4.1, or without SaveParametric.")
    size = f"<u{header[3].decode()}"
    try:
        with np.errstate(invalid="raise"):
            if version == "4.1":
                tags, points = _nodes_4(Stream(sections[section], binary=binary), size)
                entities = Stream(sections.get(section := "Entities", b""), binary=binary)
                groups = _entities_4(entities, size) if entities.body else {}
                stream = Stream(sections[section := "Elements"], binary=binary)
                batches = list(_elements_4(stream, size, groups))
            else:
                tags, points = _tagged_rows(*_counted(sections[section]), 3, binary=binary)
                batches = list(_elements_2(sections[section := "Elements"], binary=binary))
            section = "ElementData"
            marks = dict(_side_marks([body for n, body in listed if n == section], binary=binary))
    except (KeyError, ValueError, IndexError, ArithmeticError):
        raise InputError(f"the ${section} section is missing or damaged", SAVE_AGAIN) from None
    named = re.findall(rb'^\s*1\s+(\d+)\s+"(.+)"', sections.get("PhysicalNames", b""), re.MULTILINE)
    names = {int(number): name.decode(errors="replace") for number, name in named}
    return Msh(tags, points, batches, names, marks)


def _sections(content: bytes) -> Iterator[tuple[str, bytes]]:
    opening, at = re.compile(rb"\$(\w+)[ \t\r]*\n"), 0
    while found := opening.search(content, at):
        at = content.find(b"$End" + found[1], found.end())
        if at < 0:
            raise InputError(f"the file is cut short inside ${found[1].decode()}", SAVE_AGAIN)
        yield found[1].decode(), content[found.end() : at]
        at += 1


def _element(number: int) -> Element:
    if number not in ELEMENTS:
        raise InputError(
            f"the mesh has elements of Gmsh type {number}, which are 3D or unknown",
            "Gyre solves in 2D, on triangles and quads. Mesh a plane surface, with gmsh -2.",
        )
    return ELEMENTS[number]


def _entities_4(stream: Stream, size: str) -> dict[tuple[int, int], tuple[int, ...]]:
    groups = {}
    for dimension, count in enumerate(stream.take(size, 4)):
        for _ in range(count):
            tag = stream.one("<i4")
            stream.take("<f8", 6 if dimension else 3)
            groups[dimension, tag] = tuple(abs(stream.take("<i4", stream.one(size))).tolist())
            if dimension:
                stream.take("<i4", stream.one(size))
    return groups


def _nodes_4(stream: Stream, size: str) -> tuple[Indices, Coordinates]:
    tags, points = [np.zeros(0, np.intp)], [np.zeros((0, 3))]
    for _ in range(stream.take(size, 4)[0]):
        dimension, _, parametric = stream.take("<i4", 3)
        count, width = stream.one(size), 3 + parametric * dimension
        tags.append(stream.take(size, count))
        points.append(stream.take("<f8", count * width).reshape(count, width)[:, :3])
    return np.concatenate(tags), np.concatenate(points)


def _elements_4(
    stream: Stream, size: str, groups: dict[tuple[int, int], tuple[int, ...]]
) -> Iterator[Batch]:
    for _ in range(stream.take(size, 4)[0]):
        dimension, entity, number = stream.take("<i4", 3).tolist()
        element, count = _element(number), stream.one(size)
        width = 1 + element.node_count
        rows = stream.take(size, count * width).reshape(count, width)
        yield Batch(element, rows[:, 0], rows[:, 1:], entity, groups.get((dimension, entity), ()))


def _counted(body: bytes) -> tuple[int, bytes]:
    count, _, rest = body.lstrip().partition(b"\n")
    return int(count), rest


def _tagged_rows(
    count: int, body: bytes, width: int, *, binary: bool
) -> tuple[Indices, Coordinates]:
    if binary:
        records = np.frombuffer(body, [("tag", "<i4"), ("values", "<f8", (width,))], count)
        return records["tag"].astype(np.intp), records["values"]
    rows = np.array(body.split(), dtype=float).reshape(count, 1 + width)
    return rows[:, 0].astype(np.intp), rows[:, 1:]


def _elements_2(body: bytes, *, binary: bool) -> Iterator[Batch]:
    count, body = _counted(body)
    runs: dict[tuple[int, int], list[Indices]] = {}
    for number, labels, rows in (_binary_runs if binary else _ascii_runs)(body, count):
        runs.setdefault((number, labels), []).append(rows)
    for (number, labels), pieces in runs.items():
        rows = np.concatenate(pieces)
        group, entity = (abs(rows[:, k]) * (k <= labels) for k in (1, min(2, labels + 1)))
        keys = group << 32 | entity
        order = np.argsort(keys, kind="stable")
        for same in np.split(order, 1 + np.flatnonzero(np.diff(keys[order]))):
            groups = (int(group[same[0]]),) if group[same[0]] else ()
            tags, nodes = rows[same, 0], rows[same, 1 + labels :]
            yield Batch(ELEMENTS[number], tags, nodes, int(entity[same[0]]), groups)


def _ascii_runs(body: bytes, count: int) -> Iterator[tuple[int, int, Indices]]:
    """Rows of `tag type n labels… nodes…`, taken for as long as their type and n stay the same."""
    numbers = np.array(body.split(), dtype=np.intp)
    while count > 0:
        number, labels = numbers[1:3].tolist()
        width = 3 + max(labels, 0) + _element(number).node_count
        rows = numbers[: width * min(count, 1024, len(numbers) // width)].reshape(-1, width)
        run = int(np.append((rows[:, 1:3] != rows[0, 1:3]).any(axis=1), True).argmax())
        yield number, labels, np.delete(rows[:run], [1, 2], axis=1)
        numbers, count = numbers[run * width :], count - run


def _binary_runs(body: bytes, count: int) -> Iterator[tuple[int, int, Indices]]:
    stream = Stream(body, binary=True)
    while count > 0:
        number, run, labels = stream.take("<i4", 3).tolist()
        width = 1 + labels + _element(number).node_count
        yield number, labels, stream.take("<i4", run * width).reshape(run, width)
        count -= run


def _side_marks(bodies: list[bytes], *, binary: bool) -> Iterator[tuple[str, Indices]]:
    layout = re.compile(rb'1\s+"skfem:b:(.+)"\s+1\s+\S+\s+3\s+\d+\s+1\s+(\d+)\r?\n')
    for body in bodies:
        if found := layout.match(body):
            tags, bits = _tagged_rows(int(found[2]), body[found.end() :], 1, binary=binary)
            yield found[1].decode(errors="replace"), np.column_stack([tags, bits]).astype(np.intp)
