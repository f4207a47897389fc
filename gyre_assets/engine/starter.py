"""`gyre init`: the starter project, written where nothing of the user's is in its way."""

from pathlib import Path

from gyre_assets.engine.schemas import KINDS, write_schemas
from gyre_kernels.core.errors import InputError
from gyre_resources.core.code import SOURCE_ROOT, files_below
from gyre_resources.core.files import write_atomic
from gyre_resources.core.project import STARTER


def write_starter(folder: Path) -> list[str]:
    """The names of the project's files. Running it again mends what is missing."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file", "Name a folder, new or existing.", str(folder))
    files = dict(map(_copy_of, files_below(SOURCE_ROOT / STARTER)))
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            remedy = "Move it away, or choose another folder. Nothing was written."
            raise InputError("the starter would overwrite this file", remedy, str(folder / name))
    for name, content in files.items():
        write_atomic(folder / name, content)
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", "var/\n")
    return [*files, *write_schemas(folder)]


def _copy_of(source: Path) -> tuple[str, bytes]:
    """A file's name and content, with the line that tells an editor of its schema."""
    name = source.relative_to(SOURCE_ROOT / STARTER)
    kind = name.parent.name.removesuffix("s")
    line = f"# yaml-language-server: $schema=../schemas/{kind}.json\n"
    described = kind in KINDS and name.suffix == ".yaml"
    return name.as_posix(), (line.encode() if described else b"") + source.read_bytes()
