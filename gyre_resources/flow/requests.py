"""A case with its options, bound to all that it reads. No numerical library is needed yet."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Document, Model, display_path
from gyre_resources.core.files import digest_json
from gyre_resources.core.names import suggest
from gyre_resources.core.steps import Binding, Json
from gyre_resources.fem.scripts import is_script, script_sources
from gyre_resources.flow.case_file import CaseFile
from gyre_resources.flow.options import CaseOptions

# What the solver's complaints are about, and where in a case that is written.
_SUBJECTS = {
    r"^the (?:probe|output) (.+?) (?:at \(|is not)": ("outputs",),
    r"^the (?:velocity on|temperature on|heat into) (.+?) is not": ("boundaries",),
    r"^the (viscosity|drag|force) ": ("physics",),
    r"^the (diffusivity|buoyancy) ": ("physics", "heat"),
    r"^(?:the domain is closed|no boundary)": ("boundaries",),
}


@dataclass(frozen=True)
class CaseSource:
    document: Document
    written: CaseFile
    files: dict[str, Path] = field(default_factory=dict)  # by role
    names_all_files: bool = True

    @classmethod
    def read(cls, source: Path | Mapping[str, Any], folder: Path | None = None) -> "CaseSource":
        """A dict's paths are relative to `folder`, or else to the working directory."""
        document = Document.read(source, "case")
        if folder and not isinstance(source, Path):
            document = Document(document.name, folder, document.root)
        written = document.parse(CaseFile)
        files = {"case": source.absolute()} if isinstance(source, Path) else {}
        for role, (path, keys) in written.mesh.files.items():
            files[role] = document.path(path)
            if not files[role].is_file():
                problem = f"there is no file {display_path(files[role])}"
                raise document.error(problem, "Paths are relative to the case.", "mesh", *keys)
        if "mesh" not in files or not is_script(files["mesh"]):
            return cls(document, written, files)
        included, complete = script_sources(files["mesh"])
        files |= {f"included {k}": path for k, path in enumerate(included)}
        return cls(document, written, files, complete)

    def place_of(self, problem: str) -> str:
        for pattern, keys in _SUBJECTS.items():
            if found := re.match(pattern, problem):
                return self.document.place(*keys, *found.groups())
        return self.document.name

    @cached_property
    def data(self) -> Json:
        """As written, but with NumPy's numbers and arrays made plain."""
        return dict(json.loads(json.dumps(self.document.data, default=lambda v: v.tolist())))

    @cached_property
    def digest(self) -> str:
        return digest_json(json.dumps(self.data))  # as text, since the order of keys matters


class Request(Model):
    """The inputs of a solve, a sweep or an order study."""

    source: Any = Field(exclude=True)  # a CaseSource, for which the next two stand in the key
    case: Json
    case_digest: str
    set: dict[str, float]
    degrees: list[int]
    gradients: bool
    estimate: bool
    adapt: float | None
    vary: list[tuple[str, list[float]]]


def read_case(options: CaseOptions, folder: Path) -> CaseSource:
    if isinstance(options.case, str):
        return CaseSource.read((folder / Path(options.case).expanduser()).resolve())
    return CaseSource.read(options.case, folder)


def bind_case(options: CaseOptions, folder: Path) -> Binding:
    source, given = read_case(options, folder), dict(options)
    solver, vary = source.written.solver, given.get("vary", {})
    for name in (*options.set, *vary):
        if name not in source.written.parameters:
            remedy = suggest(name, source.written.parameters)
            raise source.document.error(f"there is no parameter '{name}'", remedy, "parameters")
        if name in options.set and name in vary:
            raise InputError(f"'{name}' is both set and varied", "Do one or the other.")
    if given.get("degree") and given.get("adapt"):
        raise InputError("a degree is given, and adapt would choose one", "Leave out either.")

    degrees = given.get("degrees") or [given.get("degree") or source.written.degree]
    is_fixed = given.get("degrees") or given.get("degree")
    adapt = None if is_fixed else given.get("adapt") or solver.adapt
    if adapt and not source.written.outputs:
        raise source.document.error("adapt has no output to judge by", "Add one under `outputs`.")
    request = Request(
        source=source,
        case=source.data,
        case_digest=source.digest,
        set=options.set,
        degrees=sorted({*degrees}),
        gradients=options.gradients or solver.gradients,
        estimate=options.estimate or solver.estimate or bool(adapt),
        adapt=adapt,
        vary=[*vary.items()],
    )
    return Binding(request, source.files, device=options.device, cache=source.names_all_files)
