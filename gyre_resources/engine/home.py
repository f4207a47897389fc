"""The folder of a project's Dagster instance, and what that instance has been told."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.files import digest_json, write_atomic
from gyre_resources.core.project import STARTER, Project
from gyre_resources.core.steps import Result
from gyre_resources.engine.locks import locked

SETTINGS = "dagster.yaml"


@dataclass(frozen=True)
class DagsterHome:
    folder: Path
    settings: Path | None = None  # None for the user's own DAGSTER_HOME, which is left as it is

    @classmethod
    def of(cls, project: Project) -> "DagsterHome":
        if folder := os.environ.get("DAGSTER_HOME"):
            return cls(Path(folder).expanduser().resolve())
        own = project.root / SETTINGS
        return cls(
            project.var / "dagster", own if own.exists() else SOURCE_ROOT / STARTER / SETTINGS
        )

    def prepare(self, create_storage: Callable[[Path], None]) -> None:
        """A new instance is built aside, since a kill would leave its tables half made."""
        if self.settings is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            return
        settings = self.settings.read_bytes()
        with locked(self.folder.with_suffix(".lock")):
            if not self.folder.exists():
                draft = self.folder.with_suffix(".new")
                shutil.rmtree(draft, ignore_errors=True)
                write_atomic(draft / SETTINGS, settings)
                create_storage(draft)
                draft.rename(self.folder)
            copy = self.folder / SETTINGS
            if not copy.exists() or copy.read_bytes() != settings:
                write_atomic(copy, settings)

    @contextmanager
    def running(self, when_alone: Callable[[], None]) -> Iterator[None]:
        lock = self.folder / "gyre" / "running.lock"
        with suppress(BlockingIOError), locked(lock, wait=False):
            when_alone()
        with locked(lock, shared=True):
            yield

    def has_seen(self, step_name: str, result: Result) -> bool:
        """Whether this is the asset's last materialisation, without asking Dagster."""
        try:
            return self._marker(step_name, ()).read_bytes() == _versions(result)
        except FileNotFoundError:
            return False

    def note_seen(self, step_name: str, result: Result, prefix: tuple[str, ...]) -> None:
        marker = self._marker(step_name, prefix)
        with suppress(OSError):  # then Dagster is only told again
            marker.parent.mkdir(exist_ok=True)
            marker.write_bytes(_versions(result))

    def _marker(self, step_name: str, prefix: tuple[str, ...]) -> Path:
        return self.folder / "gyre" / digest_json([prefix, step_name])


def daemon_setting(project: Project, home: DagsterHome) -> tuple[dict[str, str], Path]:
    """The variables and the workspace file that point Dagster's own processes at a project."""
    places = {"DAGSTER_HOME": home.folder, "GYRE_PROJECT": project.root, "GYRE_VAR": project.var}
    workspaces = (folder / "workspace.yaml" for folder in (project.root, SOURCE_ROOT / STARTER))
    return {name: str(path) for name, path in places.items()}, next(filter(Path.exists, workspaces))


def _versions(result: Result) -> bytes:
    return f"{result.key} {result.data_version}".encode()
