"""What a job may read: the project's visible files, the presets, and earlier results.

Every path is judged before it is opened, since even a refusal to parse a file can quote it.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from gyre_resources.core.documents import Document
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Binding, Json, StageType
from gyre_resources.fem.scripts import is_script
from gyre_resources.flow.case_file import CaseFile
from gyre_resources.flow.options import CaseOptions
from gyre_resources.service.refusals import ForbiddenError
from gyre_resources.verification.catalogue import PRESETS


@dataclass(frozen=True)
class Confinement:
    project: Project
    allows_code: bool = False

    def around(self, stage_type: StageType) -> StageType:
        """A step binds again when it runs, so what references bring in is judged too."""

        def bind(options: BaseModel, folder: Path) -> Binding:
            for _, value in options:
                if isinstance(value, Path):
                    self.admit(folder, value)
            if isinstance(options, CaseOptions):
                self._admit_case(options.case, folder)
            binding = stage_type.bind(options, folder)
            for path in binding.files.values():
                self.admit(folder, path)
            return binding

        return replace(stage_type, bind=bind)

    def admit(self, folder: Path, written: str | Path) -> Path:
        """Where a path leads, through any links. Whether a file is there is not given away."""
        try:
            path = (folder / Path(written).expanduser()).resolve()
            path.is_file()  # a name that is too long raises here
        except (OSError, ValueError, RuntimeError):
            path = None
        if path is None or not self._is_within(path):
            problem = f"{str(written)!r:.200} is not among the project's files"
            remedy = "A job reads nothing outside the project, nothing hidden, and not var/."
            raise ForbiddenError(problem, remedy)
        if is_script(path) and not self.allows_code:
            problem = f"'{path.name}' is a Gmsh script, which is code"
            raise ForbiddenError(problem, "Mesh it first, and name the .msh file.")
        return path

    def _admit_case(self, case: str | Json, folder: Path) -> None:
        if isinstance(case, str):
            document = Document.read(self.admit(folder, case))
        else:
            document = replace(Document.read(case, "case"), folder=folder)
        for written, _ in document.parse(CaseFile).mesh.files.values():
            self.admit(document.folder, written)

    def _is_within(self, path: Path) -> bool:
        root, var = self.project.root, self.project.var
        if path in PRESETS.values() or path.is_relative_to(var / "store" / "files"):
            return True
        if not path.is_relative_to(root):
            return False
        # Deployments keep their secrets in the project's var/, wherever this service's own is.
        written_by_gyre = [each for each in (var, root / "var") if not root.is_relative_to(each)]
        is_hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
        return not (is_hidden or any(map(path.is_relative_to, written_by_gyre)))
