"""Why the service turns a sound request down, and how any failure reads as JSON."""

from pathlib import Path

from pydantic import BaseModel

from gyre_kernels.core.errors import GyreError, InputError, RunError
from gyre_resources.core.names import suggest
from gyre_resources.core.project import Folder, Project


class NotFoundError(InputError):
    """There is nothing of that name."""


class ForbiddenError(InputError):
    """It would reach further than a caller may."""


class BusyError(RunError):
    """The same request may succeed later."""


class Problem(BaseModel):
    type: str
    problem: str
    remedy: str = ""
    place: str = ""

    @classmethod
    def of(cls, error: GyreError) -> "Problem":
        texts = (error.problem, error.remedy, error.place)  # which may quote half a character
        problem, remedy, place = (text.encode(errors="replace").decode() for text in texts)
        return cls(type=type(error).__name__, problem=problem, remedy=remedy, place=place)


def file_named(project: Project, folder: Folder, name: str) -> Path:
    """Unlike `Project.find`, this never takes a name for a path."""
    files = {path.stem: path for path in project.files(folder)}
    if name not in files:
        problem = f"there is no {folder.removesuffix('s')} {name!r:.80}"
        raise NotFoundError(problem, suggest(name[:80], files))
    return files[name]
