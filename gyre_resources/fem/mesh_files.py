"""Mesh files, Gmsh scripts and lists of points, as the meshing kernels take them."""

import importlib.util
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.blocks import require_cells
from gyre_kernels.fem.meshing.draft import Draft, draft_from_elements
from gyre_kernels.fem.meshing.elements import Element
from gyre_resources.core.documents import display_path
from gyre_resources.core.processes import tethered
from gyre_resources.fem.msh import Batch, Msh, parse_msh
from gyre_resources.fem.places import located
from gyre_resources.fem.scripts import is_script

MAX_BYTES = 2 * 1024**3
RUN_GMSH = "import sys, gmsh; gmsh.initialize(sys.argv, readConfigFiles=False, run=True)"


def read_mesh(path: Path) -> Draft:
    """A .geo file is code and is run here, so a caller that may not run code must refuse it."""
    with located(display_path(path)):
        return _draft(parse_msh(_run_gmsh(path) if is_script(path) else _read(path)))


def read_points(path: Path) -> Coordinates:
    """(x or y, point) from columns x and y, or the first two. Lednicer's faces are joined up."""
    rows: list[list[float]] = []
    names: list[str] = []
    with located(display_path(path)):
        lines = _read(path).decode("utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        fields = _fields(line)
        words = [re.sub(r"/c$", "", field.lower()) for field in fields]
        if not rows and {"x", "y"} <= set(words):
            names = [word for word in words if word[0] not in "(["]  # less their units
        elif point := _point(fields, names):
            rows.append(point)
        elif fields and (rows or (names and re.search(r"\d", line))):
            problem = f"expected x and y, and found {line.strip()[:60]!r}"
            raise InputError(problem, "Give one point a line.", f"{path}:{number}")
    if len(rows) < 3:
        raise InputError("there are fewer than three points", "Give x and y a line.", str(path))
    upper, lower = rows[0]
    if upper > 1 and lower > 1 and upper.is_integer() and upper + lower == len(rows) - 1:
        rows = rows[int(upper) : 0 : -1] + rows[int(upper) + 1 :]
    points = np.array(rows).T
    return points[:, np.append(True, np.diff(points).any(axis=0))]


_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?"


def _point(fields: list[str], names: list[str]) -> list[float]:
    """Empty if the line is not one."""
    columns = dict(zip(names, fields, strict=False)) if len(names) == len(fields) else {}
    pair = [columns["x"], columns["y"]] if columns else fields[:2] if len(fields) in (2, 3) else []
    return list(map(float, pair)) if all(re.fullmatch(_NUMBER, text) for text in pair) else []


def _fields(line: str) -> list[str]:
    """Commas separate fields unless something else does, and then they are decimal marks."""
    text = re.split(r"#(?![A-Z/0]+[!?,;])", line)[0]  # a comment, but not #N/A or #DIV/0!
    text = text.replace('"', "").replace("−", "-").strip().strip(",;")
    separators = r"[;\s]+" if re.search(r";|\d\s+[-+.\d]", text) else r"[,\s]+"
    return [field.replace(",", ".") for field in re.split(separators, text) if field]


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError("the file is over 2 GiB", "Use fewer cells and a higher degree.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", "Check the path.") from None


def _run_gmsh(script: Path) -> bytes:
    """In a process of its own, since Gmsh keeps global state and exits on some errors."""
    if importlib.util.find_spec("gmsh") is None:
        raise InputError("a .geo file needs Gmsh", "Install it: pip install 'gyre-dagster[gmsh]'")
    _read(script)
    with tempfile.TemporaryDirectory() as folder:
        mesh = Path(folder, "mesh.msh")
        options = [str(script.resolve()), "-2", "-format", "msh41", "-bin", "-o", str(mesh)]
        command = [sys.executable, "-P", "-c", RUN_GMSH, *options]
        with tethered(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as gmsh:
            log = gmsh.communicate()[0].decode(errors="replace")
        errors = re.findall(r"Error\s*: (.*)", log)
        if errors or not mesh.exists():
            reason = errors[0] if errors else log.strip().rpartition("\n")[2]
            raise InputError(f"Gmsh failed: {reason}", "Open the file in Gmsh to see more.")
        return mesh.read_bytes()


def _draft(msh: Msh) -> Draft:
    surfaces = [batch for batch in msh.batches if batch.element.corners > 2 and len(batch.tags)]
    # SaveAll also writes the surfaces that were left out of the physical groups.
    surfaces = [batch for batch in surfaces if batch.groups] or surfaces
    if not surfaces:
        remedy = "Mesh it in 2D, and if it has physical groups, add a Physical Surface."
        raise InputError("the mesh has no triangles or quads", remedy)
    require_cells(sum(len(batch.tags) for batch in surfaces))
    index = _node_index(msh.node_tags)
    by_type: dict[Element, list[Indices]] = {}
    for batch in surfaces:
        by_type.setdefault(batch.element, []).append(batch.nodes)
    elements = [(element, index(np.concatenate(rows))) for element, rows in by_type.items()]
    _require_plane(msh.points[np.concatenate([nodes.ravel() for _, nodes in elements])])

    lines: dict[str, list[Indices]] = {}
    for name, pairs in [*_lines(msh), *_marked_sides(msh, surfaces)]:
        lines.setdefault(name, []).append(pairs)
    joined = {name: index(np.concatenate(pairs)).T for name, pairs in lines.items()}
    numbers = {str(number): name for number, name in msh.line_names.items()}
    return draft_from_elements(msh.points[:, :2].T, elements, joined, numbers)


def _node_index(tags: Indices) -> Callable[[Indices], Indices]:
    order = np.argsort(tags)
    known = np.append(tags[order], -1)

    def index(wanted: Indices) -> Indices:
        at = np.searchsorted(known[:-1], wanted)
        if (missing := (known[at] != wanted) | (wanted < 0)).any():
            problem = f"an element uses node {wanted[missing][0]}, which is not listed"
            raise InputError(problem, "Save the mesh again.")
        return order[at]

    return index


def _require_plane(points: Coordinates) -> None:
    if not np.isfinite(points).all():
        raise InputError("a node's coordinates are not numbers", "Save the mesh again.")
    extent = np.ptp(points, axis=0)
    if extent[2] > 1e-8 * extent.max():
        z = points[:, 2]
        raise InputError(
            f"the mesh is not flat: z runs from {z.min():.6g} to {z.max():.6g}",
            "Gyre solves in 2D. Draw the mesh in the x-y plane.",
        )


def _lines(msh: Msh) -> Iterator[tuple[str, Indices]]:
    """By physical group or, if there are none, by the curve that they were drawn on."""
    lines = [batch for batch in msh.batches if batch.element.corners == 2]
    if any(batch.groups for batch in lines):
        labelled = [(group, batch) for batch in lines for group in batch.groups]
        for group, batch in sorted(labelled, key=lambda pair: pair[0]):
            yield msh.line_names.get(group, str(group)), batch.nodes[:, :2]
    else:
        # SaveAll in 2.2 keeps the groups' names and drops their members. Bare numbers would
        # then be mistaken for those groups'.
        prefix = "curve_" if msh.line_names else ""
        yield from ((f"{prefix}{batch.entity}", batch.nodes[:, :2]) for batch in lines)


def _marked_sides(msh: Msh, surfaces: list[Batch]) -> Iterator[tuple[str, Indices]]:
    for name, marks in msh.side_marks.items():
        for batch in surfaces:
            corners = batch.element.corners
            for side in range(corners):
                marked = np.isin(batch.tags, marks[(marks[:, 1] >> side) % 2 == 1, 0])
                yield name, batch.nodes[marked][:, [side, (side + 1) % corners]]
