"""Code versions: digests of the source that a step can run and of the libraries under it.

A subject is a folder of the same name in each package. The import contracts in pyproject.toml
forbid every crossing that is not declared here, which is what makes the digest complete.
"""

import platform
from collections.abc import Callable, Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from gyre_resources.core.files import digest_file, digest_json

SOURCE_ROOT = Path(__file__).resolve().parents[2]
STEP_PACKAGES = ("gyre_kernels", "gyre_resources", "gyre_assets")

IMPORTS = {"flow": ("fem",), "releases": ("forecast",)}  # every subject may import core
LIBRARIES = {
    "fem": ("numpy", "scipy", "meshio", "gmsh", "cupy", "cupy-cuda12x", "cupy-cuda13x"),
    "forecast": ("numpy", "scipy", "polars", "tzdata"),
}


def code_version(subjects: Iterable[str]) -> str:
    return digest_json(code_manifest(subjects))


def code_manifest(
    subjects: Iterable[str], digest: Callable[[Path], str] = digest_file
) -> dict[str, str]:
    """What a code version covers: each source file's digest and each library's version."""
    reached = reach(subjects)
    libraries = {name for subject in reached for name in LIBRARIES.get(subject, ())}
    return {
        "python": ".".join(platform.python_version_tuple()[:2]),
        **{name: version for name in sorted(libraries) if (version := installed_version(name))},
        **{p.relative_to(SOURCE_ROOT).as_posix(): digest(p) for p in source_files(reached)},
    }


def source_files(subjects: Iterable[str]) -> list[Path]:
    """Modules and data files alike."""
    reached = reach(subjects)
    files = [SOURCE_ROOT / package / "__init__.py" for package in STEP_PACKAGES]
    for package in STEP_PACKAGES:
        for subject in reached:
            files += files_below(SOURCE_ROOT / package / subject)
    return files


def files_below(folder: Path) -> list[Path]:
    """A package's own files, without what Python and editors leave among them."""
    return sorted(
        path
        for path in folder.rglob("[!.]*[!~]")
        if path.parent.name != "__pycache__" and path.is_file()
    )


@cache
def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def reach(subjects: Iterable[str]) -> list[str]:
    reached = {"core"}
    for subject in subjects:
        reached |= {subject, *reach(IMPORTS.get(subject, ()))}
    return sorted(reached)
