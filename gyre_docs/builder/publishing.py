"""A built site's way into its folder. The manifest lists what a later build may delete."""

import shutil
from contextlib import suppress
from pathlib import Path

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import display_path
from gyre_resources.core.files import atomic_path, write_json
from gyre_resources.core.steps import Json
from gyre_resources.engine.store import read_json

MANIFEST = "site-manifest.json"
FORMAT_VERSION = 1


def require_ours(out: Path) -> None:
    holds_others = out.exists() and (not out.is_dir() or any(out.glob("[!.]*")))
    if holds_others and not (out / MANIFEST).is_file():
        problem = "this holds files that are no part of a site, and they might be overwritten"
        raise InputError(problem, "Name an empty or a new folder.", display_path(out))


def stands(out: Path, basis: str) -> bool:
    """Whether the folder holds the whole of a site built from this."""
    manifest = read_json(out / MANIFEST)
    try:
        return manifest.get("basis") == basis and all(
            (out / name).stat().st_size == size for name, size in manifest["files"].items()
        )
    except OSError:
        return False


def publish(built: Path, out: Path, stamp: Json, basis: str) -> None:
    """File by file, so a server never finds the folder empty and nothing else in it is lost."""
    found = (path for path in sorted(built.rglob("*")) if path.is_file())
    files = {path.relative_to(built).as_posix(): path.stat().st_size for path in found}
    earlier = read_json(out / MANIFEST).get("files", {})
    manifest = {"format_version": FORMAT_VERSION, **stamp}
    # Until the last line there is no basis, so a build that is killed is done again.
    write_json(out / MANIFEST, manifest | {"files": earlier | files})
    for name in sorted(files, key=lambda name: name.endswith(".html")):
        with atomic_path(out / name, durable=False) as draft:
            shutil.move(built / name, draft)
    for path in (out / name for name in earlier.keys() - files.keys()):
        if path.resolve().is_relative_to(out.resolve()):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()
    write_json(out / MANIFEST, manifest | {"basis": basis, "files": files})
