"""Builds what a `mesh` section describes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from gyre_kernels.fem.mesh import Indices
from gyre_kernels.fem.meshing import curving, naming, paths, shapes
from gyre_kernels.fem.meshing.blocks import cell_count, draft_from_blocks, require_cells
from gyre_kernels.fem.meshing.draft import Draft, Parameters
from gyre_kernels.fem.meshing.motion import Motion, moved
from gyre_kernels.fem.meshing.topology import ends
from gyre_resources.fem.formulas import COORDINATES, Formulas
from gyre_resources.fem.mesh_files import read_mesh, read_points
from gyre_resources.fem.mesh_section import Curve, MeshSection, Move
from gyre_resources.fem.places import located

Tracing = Callable[[Parameters], paths.Path]


@dataclass
class MeshBuilder:
    section: MeshSection
    formulas: Formulas
    files: Mapping[str, Path]
    claimed: Collection[str]  # the boundaries that are given a condition
    admit: Callable[[int], None] = require_cells  # may refuse the number of cells
    uses: set[str] = field(default_factory=set)  # filled in as it builds

    @property
    def nominal(self) -> Parameters:
        """The values at which the topology is settled."""
        return self.formulas.parameters

    def build(self) -> Draft:
        section = self.section
        with self._at(section.source):
            draft = self._shape() if section.file is None else self._file()
        draft = self._named(draft)
        if section.curves:
            arcs = [arc for item in section.curves.items() for arc in self._arcs(draft, *item)]
            draft = curving.curved(draft, arcs)
        if section.move:
            draft = moved(draft, [self._move(draft, *item) for item in section.move.items()])
        return draft

    def _at(self, *keys: str) -> Any:
        return located(self.formulas.document.place("mesh", *keys))

    def _function(
        self, make: Callable[..., Any], written: dict[str, Any], *keys: str
    ) -> tuple[Callable[[Parameters], Any], bool]:
        """`make` of the written dimensions, and whether they depend on any parameter."""
        dimensions, names = self.formulas.tree(written, "mesh", *keys)
        place = self.formulas.document.place("mesh", *keys)
        self.uses |= names

        def function(parameters: Parameters) -> Any:
            with located(place):
                return make(**dimensions(parameters))

        return function, bool(names)

    def _file(self) -> Draft:
        draft = read_mesh(self.files["mesh"])
        self.admit(len(draft.cells))
        return draft

    def _shape(self) -> Draft:
        name = self.section.source
        written = getattr(self.section, name).model_dump(exclude_none=True, exclude={"file"})
        counts = {key: written.pop(key, None) for key in ("cells", "grading")}
        table = self.files.get("aerofoil")
        tabulated = paths.tabulated_section(read_points(table)) if table else None

        def aerofoil(naca: Any = None, **rest: Any) -> shapes.Aerofoil:
            return shapes.Aerofoil(tabulated or paths.naca(**naca), **rest)

        makers: dict[str, Callable[..., shapes.Shape]] = {
            "rectangle": lambda x, y: shapes.Rectangle(x, y, **counts),
            "channel_with_cylinder": shapes.ChannelWithCylinder,
            "step": shapes.BackwardStep,
            "annulus": shapes.Annulus,
            "aerofoil": aerofoil,
        }
        shape, _ = self._function(makers[name], written, name)
        drawn = shape(self.nominal)
        self.admit(cell_count(drawn.blocks(drawn), self.section.refine))
        return draft_from_blocks(
            lambda p: shape(p).blocks(drawn), self.nominal, self.section.refine
        )

    def _named(self, draft: Draft) -> Draft:
        """A side goes to the first condition that it meets, and `rest` takes what is left."""
        taken, named = np.zeros(0, np.intp), list[str]()
        for name, written in sorted(self.section.boundaries.items(), key=lambda n: n[1] == "rest"):
            with self._at("boundaries", name):
                if isinstance(written, tuple):
                    groups = [draft.groups[naming.resolve(draft, member)] for member in written]
                    sides = np.unique(np.concatenate([taken[:0], *groups]))
                elif written == "rest":
                    others = (draft.numbers.get(n, n) for n in self.claimed if n != name)
                    claims = [other for other in others if other in draft.groups]
                    sides = naming.unclaimed(draft, [*claims, *named])
                else:
                    keys = "mesh", "boundaries", name
                    condition = self.formulas.value(written, *keys, given=COORDINATES)
                    sides = np.setdiff1d(naming.sides_where(draft, condition, self.nominal), taken)
                    taken = np.append(taken, sides)
                draft = naming.with_group(draft, name, sides)
                named.append(name)
        return draft

    def _arcs(self, draft: Draft, name: str, curve: Curve) -> list[curving.Arc]:
        with self._at("curves", name):
            sides = draft.groups[naming.resolve(draft, name)]
            if curve.spline and not curve.spline.points and curve.spline.file is None:
                return list(curving.spline_arcs(draft, sides))
            path, varies = self._path(name, curve)
            locate = curving.angles_on_circle if curve.circle else paths.Path.locate
            return [curving.fitted_arc(draft, sides, path, self.nominal, locate, varies=varies)]

    def _path(self, name: str, curve: Curve) -> tuple[Tracing, bool]:
        if curve.circle:
            return self._function(paths.circle, curve.circle.model_dump(), "curves", name, "circle")
        if curve.naca:
            return self._function(_placed_naca, curve.naca.model_dump(), "curves", name, "naca")
        if curve.spline and curve.spline.points:
            written, keys = {"points": curve.spline.points}, ("curves", name, "spline")
            points, varies = self._function(lambda points: np.array(points).T, written, *keys)
            knots = paths.chord_knots(points(self.nominal))
            return lambda parameters: paths.spline(points(parameters), knots), varies
        listed = read_points(self.files[f"spline {name}"])
        path = paths.spline(listed, paths.chord_knots(listed))
        return lambda _: path, False

    def _move(self, draft: Draft, name: str, move: Move) -> tuple[Indices, Any]:
        with self._at("move", name):
            sides = draft.groups[naming.resolve(draft, name)]
        rim = draft.vertices[:, ends(draft.cells, sides).ravel()]
        middle = tuple(((rim.min(axis=1) + rim.max(axis=1)) / 2).tolist())
        written = move.model_dump() | {"about": move.about or middle}
        return sides, self._function(Motion, written, "move", name)[0]


def _placed_naca(section: dict[str, Any], **placing: Any) -> paths.Path:
    return paths.placed(paths.naca(**section), **placing)
