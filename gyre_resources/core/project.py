"""A project: a folder of cases, pipelines and sites, and `var/` for all that Gyre writes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from gyre_kernels.core.errors import InputError
from gyre_resources.core.names import suggest

Folder = Literal["cases", "pipelines", "sites"]
FOLDERS: tuple[Folder, ...] = get_args(Folder)
STARTER = Path("gyre_assets", "starter")  # below the folder that holds Gyre's packages


@dataclass(frozen=True)
class Project:
    root: Path
    var: Path

    @classmethod
    def locate(cls, folder: str | os.PathLike[str] | None = None) -> "Project":
        """The project in `folder`, else in GYRE_PROJECT, else in the working directory."""
        root = Path(folder or os.environ.get("GYRE_PROJECT") or ".").expanduser().resolve()
        if not root.is_dir():
            raise InputError("no such project folder", "Make one with `gyre init`.", str(root))
        var = Path(os.environ.get("GYRE_VAR") or root / "var").expanduser().resolve()
        is_checkout = (root / STARTER).is_dir() and not any((root / f).is_dir() for f in FOLDERS)
        return cls(root / STARTER if is_checkout else root, var)

    def files(self, folder: Folder) -> list[Path]:
        """The YAML files in one of the project's folders. A file's stem is its name."""
        return sorted(
            path
            for path in (self.root / folder).glob("[!.]*")
            if path.suffix.lower() in (".yaml", ".yml")
        )

    def find(self, folder: Folder, name: str | os.PathLike[str]) -> Path:
        """The file that a user means by a path, or by a name in one of the project's folders."""
        named = {path.stem: path for path in self.files(folder)}
        if str(name) in named:
            return named[str(name)]
        for path in (Path(name).expanduser(), self.root / name, self.root / folder / name):
            if path.is_file():
                return path.resolve()
        raise InputError(
            f"there is no {folder.removesuffix('s')} '{name}'",
            suggest(Path(name).stem, named),
            str(self.root / folder),
        )
