"""From a case as written to the case that the solver takes."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.mesh import Mesh
from gyre_kernels.fem.meshing import naming
from gyre_kernels.fem.meshing.blocks import require_cells
from gyre_kernels.fem.meshing.draft import Draft
from gyre_kernels.fem.meshing.geometry import Geometry
from gyre_kernels.flow import case as kernel
from gyre_resources.core.documents import Document, Key
from gyre_resources.core.files import digest_file
from gyre_resources.fem.formulas import COORDINATES, Formulas
from gyre_resources.fem.meshes import MeshBuilder
from gyre_resources.fem.places import located
from gyre_resources.flow.case_file import CaseFile, Condition, Output
from gyre_resources.flow.requests import CaseSource

# The case last built and its number of cells, so that a loop of solves reads its mesh once.
_latest: dict[Hashable, tuple[kernel.Case, int]] = {}


def case_formulas(source: CaseSource, given: Collection[str]) -> Formulas:
    """With the file's own values, but a parameter that is given no longer follows others."""
    formulas = Formulas(source.document)
    formulas.declare(source.written.parameters)
    for name in [name for name in formulas.definitions if name in given]:
        own = formulas.value(name, "parameters", name)
        formulas.parameters[name] = float(own(formulas.parameters))
        del formulas.definitions[name]
    return formulas


def build_case(
    source: CaseSource, given: Mapping[str, float], admit: Callable[[int], None] = require_cells
) -> kernel.Case:
    """The topology follows the file's parameters, and holds for the `given` ones and any others.

    `admit` is told the number of cells as early as it is known, and may refuse it.
    """
    contents = [(path, path.is_file() and digest_file(path)) for path in source.files.values()]
    key = source.digest, source.document.name, frozenset(given), tuple(contents)
    if source.names_all_files and (built := _latest.get(key)):
        admit(built[1])
    else:
        _latest.clear()
        built = _latest[key] = _build(source, case_formulas(source, given), admit)
    return with_parameters(built[0], given)


def _build(
    source: CaseSource, formulas: Formulas, admit: Callable[[int], None]
) -> tuple[kernel.Case, int]:
    written, document = source.written, source.document
    _require_heat_where_used(written, document)
    physics = _physics(written, formulas)
    builder = MeshBuilder(written.mesh, formulas, source.files, written.boundaries, admit)
    draft = builder.build()
    boundary = _Boundary.of(written, document, draft)
    sides = {name: patch.sides for name, patch in boundary.patches.items()}
    geometry, place = Geometry(draft, sides, sorted(builder.uses)), document.place("mesh")

    def mesh(parameters: kernel.Parameters) -> Mesh:
        with located(place):
            return geometry(parameters)

    conditions = {
        name: _condition(written.boundaries[key], formulas, "boundaries", key)
        for name, key in boundary.owners(written, document).items()
    }
    parameters = formulas.parameters
    outputs = _outputs(written, formulas, boundary)
    tolerance = written.solver.tolerance
    case = kernel.Case(mesh, written.degree, physics, conditions, parameters, outputs, tolerance)
    return case, len(draft.cells)


def build_draft(source: CaseSource) -> tuple[Draft, kernel.Parameters]:
    """The case's mesh alone, and the parameters that it is drawn at."""
    written = source.written
    builder = MeshBuilder(written.mesh, case_formulas(source, ()), source.files, written.boundaries)
    return builder.build(), builder.nominal


def build_lines(
    source: CaseSource, given: Collection[str]
) -> Callable[[kernel.Parameters], dict[str, NDArray[np.float64]]]:
    """From the parameters to each line's (point, x or y)."""
    lines = source.written.lines
    written = {name: {"start": line.start, "end": line.end} for name, line in lines.items()}
    ends, _ = case_formulas(source, given).tree(written, "lines")
    return lambda parameters: {
        name: np.linspace(at["start"], at["end"], lines[name].points)
        for name, at in ends(parameters).items()
    }


def with_parameters(case: kernel.Case, values: Mapping[str, float]) -> kernel.Case:
    return replace(case, parameters={**case.parameters, **values})


@dataclass(frozen=True)
class _Boundary:
    """The mesh's boundary, cut into patches by every group that the case mentions."""

    draft: Draft
    groups: Mapping[str, str]  # as written -> the draft's name
    patches: Mapping[str, naming.Patch]

    @classmethod
    def of(cls, written: CaseFile, document: Document, draft: Draft) -> "_Boundary":
        mentions: list[tuple[str, tuple[Key, ...]]] = [
            *((name, ("boundaries", name)) for name in written.boundaries),
            *((n, ("outputs", key)) for key, o in written.outputs.items() for n in o.boundaries),
        ]
        groups = {}
        for name, keys in mentions:
            with located(document.place(*keys)):
                groups[name] = naming.resolve(draft, name)
        with located(document.place("boundaries")):
            naming.require_covered(draft, [groups[name] for name in written.boundaries])
        return cls(draft, groups, naming.patches(draft, list(groups.values())))

    def within(self, names: tuple[str, ...]) -> tuple[str, ...]:
        groups = {self.groups[name] for name in names}
        return tuple(name for name, patch in self.patches.items() if groups & {*patch.groups})

    def owners(self, written: CaseFile, document: Document) -> dict[str, str]:
        """Whose condition holds on each patch. A group inside another is an exception to it."""
        sides = {key: self.draft.groups[self.groups[key]] for key in written.boundaries}
        owners = {}
        for name, patch in self.patches.items():
            claims = [key for key in sides if self.groups[key] in patch.groups]
            owner = owners[name] = min(claims, key=lambda key: len(sides[key]))
            for other in claims:
                nested = len(sides[owner]) < len(sides[other])
                nested = nested and bool(np.isin(sides[owner], sides[other]).all())
                if not nested and written.boundaries[other] != written.boundaries[owner]:
                    shared = naming.extent(self.draft, patch.sides)
                    problem = f"'{owner}' and '{other}' set different conditions from {shared}"
                    remedy = "Name parts that do not overlap, under mesh.boundaries."
                    raise document.error(problem, remedy, "boundaries", other)
        return owners


def _fields(formulas: Formulas, written: Mapping[str, Any], *keys: Key) -> dict[str, Any]:
    """Each value as a function of place and parameters."""
    return {
        key: (formulas.pair if isinstance(value, tuple) else formulas.value)(
            value, *keys, key, given=COORDINATES
        )
        for key, value in written.items()
        if value is not None
    }


def _physics(written: CaseFile, formulas: Formulas) -> kernel.Physics:
    physics, heat = written.physics, None
    if physics.heat:
        heat = kernel.Heat(**_fields(formulas, dict(physics.heat), "physics", "heat"))
    terms = _fields(formulas, dict(physics) | {"inertia": None, "heat": None}, "physics")
    return kernel.Physics(inertia=physics.inertia, heat=heat, **terms)


def _condition(written: Condition, formulas: Formulas, *keys: Key) -> kernel.Condition:
    thermal = _fields(formulas, dict(written) | {"velocity": None}, *keys)
    if isinstance(written.velocity, str):
        return kernel.Condition(written.velocity, **thermal)
    velocity = formulas.pair(written.velocity, *keys, "velocity", given=COORDINATES)
    return kernel.Condition(velocity, **thermal)


def _outputs(
    written: CaseFile, formulas: Formulas, boundary: _Boundary
) -> dict[str, kernel.Output]:
    """Expressions come last, so that they may use any measured output."""
    outputs: dict[str, kernel.Output] = {}
    for name, output in sorted(written.outputs.items(), key=lambda o: o[1].expression is not None):
        if name in written.parameters:
            remedy = "Rename one of them, so that an expression can tell them apart."
            raise formulas.document.error(f"'{name}' is a parameter too", remedy, "outputs", name)
        quantity = _quantity(name, output, formulas, boundary.within(output.boundaries), [*outputs])
        scale = (
            None if output.scale is None else formulas.value(output.scale, "outputs", name, "scale")
        )
        outputs[name] = kernel.Output(quantity, scale)
    return outputs


def _quantity(
    name: str, output: Output, formulas: Formulas, on: tuple[str, ...], earlier: list[str]
) -> Any:
    keys = "outputs", name
    if output.direction:
        return kernel.Force(on, formulas.pair(output.direction, *keys, "direction"))
    if output.about:
        return kernel.Torque(on, formulas.pair(output.about, *keys, "about"))
    if output.probe and output.at:
        return kernel.Probe(output.probe, formulas.pair(output.at, *keys, "at"))
    if output.mean:
        return kernel.Mean(output.mean, on)
    if output.expression is not None:
        return kernel.Derived(formulas.value(output.expression, *keys, "expression", given=earlier))
    return kernel.HeatFlux(on) if output.heat_flux else kernel.FlowRate(on)


def _require_heat_where_used(written: CaseFile, document: Document) -> None:
    if written.physics.heat:
        return
    conditions, outputs = written.boundaries.items(), written.outputs.items()
    thermal = [
        *(("boundaries", n) for n, c in conditions if (c.temperature, c.heat_flux) != (None, None)),
        *(("outputs", n) for n, o in outputs if o.heat_flux or "T" in (o.probe, o.mean)),
    ]
    if thermal:
        remedy = "Add heat: {diffusivity: ...} under physics, or remove this."
        raise document.error("this needs a temperature, and the case has none", remedy, *thermal[0])
