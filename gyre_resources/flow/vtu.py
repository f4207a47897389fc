"""A flow as a VTK unstructured grid. ParaView opens it, and Gyre reads it back without loss.

Each cell is cut into quads between its own nodes, so that the pressure keeps its jumps.
"""

import base64
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import RunError
from gyre_kernels.flow.solve import Flow

FORMAT_VERSION = 1
_VTK_QUAD = 9
_TYPES = {"Float64": "<f8", "Float32": "<f4", "Int32": "<i4", "UInt8": "|u1"}
_SOURCES = "error share of "

PerCell = Mapping[str, NDArray[Any]]


def node_quads(cell_count: int, degree: int) -> NDArray[np.intp]:
    """(quad, corner) -> node, with the nodes of all cells in one row."""
    count = degree + 1
    lower_left = np.arange(cell_count * count**2).reshape(-1, count, count)[:, :-1, :-1]
    return np.add.outer(lower_left.ravel(), [0, 1, count + 1, count])


def write_vtu(path: Path, flow: Flow, error_sources: PerCell) -> None:
    fields = {name: values.ravel() for name, values in flow.fields.items()}
    quads, flat = node_quads(flow.coordinates.shape[1], flow.degree), np.zeros(len(fields["u"]))
    velocity = np.column_stack([fields.pop("u"), fields.pop("v"), flat])
    sections: dict[str, PerCell] = {
        "Points": {"Points": np.column_stack([*flow.coordinates.reshape(2, -1), flat])},
        "Cells": {
            "connectivity": quads.ravel().astype("<i4"),
            "offsets": np.arange(4, quads.size + 1, 4, dtype="<i4"),
            "types": np.full(len(quads), _VTK_QUAD, "u1"),
        },
        "PointData": {"velocity": velocity, **fields},
        "CellData": {
            _SOURCES + name: np.repeat(shares.astype("<f4"), flow.degree**2)
            for name, shares in error_sources.items()
        },
    }
    layout = {"format_version": FORMAT_VERSION, "degree": flow.degree}
    with path.open("wb") as file:
        file.write(b'<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="1.0" ')
        file.write(b'byte_order="LittleEndian" header_type="UInt64">\n<UnstructuredGrid>\n')
        _write_section(file, "FieldData", {k: np.array([v], "<i4") for k, v in layout.items()})
        file.write(b'<Piece NumberOfPoints="%d" NumberOfCells="%d">\n' % (len(flat), len(quads)))
        for tag, arrays in sections.items():
            _write_section(file, tag, arrays)
        file.write(b"</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")


def read_vtu(path: Path) -> tuple[Flow, PerCell]:
    """What `write_vtu` was given."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(path).getroot()
    except FileNotFoundError:
        raise RunError("this result is no longer in the store", "Solve it again.") from None

    def section(tag: str) -> dict[str, NDArray[Any]]:
        return {
            e.attrib["Name"]: np.frombuffer(
                base64.b64decode(e.text or ""), _TYPES[e.attrib["type"]], offset=8
            )
            for e in root.iterfind(f".//{tag}/DataArray")
        }

    degree, fields = int(section("FieldData")["degree"][0]), section("PointData")
    nodes = (degree + 1) ** 2
    points, velocity = (
        array.reshape(-1, nodes, 3).transpose(2, 0, 1)[:2].copy()
        for array in (section("Points")["Points"], fields.pop("velocity"))
    )
    scalars = {name: values.reshape(-1, nodes) for name, values in fields.items()}
    sources = {k.removeprefix(_SOURCES): v[:: degree**2] for k, v in section("CellData").items()}
    return Flow(points, {"u": velocity[0], "v": velocity[1], **scalars}), sources


def _write_section(file: BinaryIO, tag: str, arrays: PerCell) -> None:
    file.write(f"<{tag}>\n".encode())
    for name, array in arrays.items():
        kind = next(kind for kind, code in _TYPES.items() if code == array.dtype.str)
        components = f' NumberOfComponents="{array.shape[1]}"' if array.ndim > 1 else ""
        shape = f'NumberOfTuples="{len(array)}"{components}'
        opening = f'<DataArray type="{kind}" Name="{escape(name)}" {shape} format="binary">'
        file.write(opening.encode())
        file.write(base64.b64encode(array.nbytes.to_bytes(8, "little") + array.tobytes()))
        file.write(b"</DataArray>\n")
    file.write(f"</{tag}>\n".encode())
