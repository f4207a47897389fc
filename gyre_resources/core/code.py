"""Code versions: digests of the source that a step can run and of the libraries under it.

A subject is a folder of the same name in each package. The import contracts in pyproject.toml
forbid every crossing that is not declared here, which is what makes the digest complete.
"""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from gyre_resources.core.files import digest_file, digest_json

SOURCE_ROOT = Path(__file__).resolve().parents[2]
STEP_PACKAGES = ("gyre_kernels", "gyre_resources", "gyre_assets")

IMPORTS = {  # every subject may import core
    "flow": ("fem",),
    "terrain": ("fem",),
    "verification": ("flow", "terrain"),
    "forecast": ("stations",),
    "polling": ("forecast",),
    "releases": ("forecast",),
}
LIBRARIES = {
    "fem": ("numpy", "scipy", "gmsh", "cupy", "cupy-cuda12x", "cupy-cuda13x"),
    "terrain": ("rasterio",),
    "stations": ("polars", "tzdata"),
    "polling": ("httpx2",),
    "forecast": ("numpy", "polars", "tzdata"),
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
        "python": "{}.{}".format(*sys.version_info),
        **{name: version for name in sorted(libraries) if (version := installed_version(name))},
        **{name: digest(path) for name, path in source_files(reached).items()},
    }


def source_files(subjects: Iterable[str]) -> dict[str, Path]:
    """Modules and data files alike, by their names below the source's root."""
    reached = reach(subjects)
    files = [SOURCE_ROOT / package / "__init__.py" for package in STEP_PACKAGES]
    for package in STEP_PACKAGES:
        for subject in reached:
            files += files_below(SOURCE_ROOT / package / subject)
    return {str(path).removeprefix(f"{SOURCE_ROOT}/"): path for path in files}


def files_below(folder: Path) -> list[Path]:
    """A package's own files, without what Python and editors leave among them."""
    files = []
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        files += [f"{parent}/{name}" for name in names if name[0] != "." and name[-1] != "~"]
    return list(map(_path, sorted(files)))


_path = cache(Path)  # a solve can take less time than it takes to parse these again


@cache
def installed_version(distribution: str) -> str | None:
    return _installed().get(distribution.replace("-", "_"))


@cache
def _installed() -> dict[str, str]:
    """From the names of the metadata folders. `importlib.metadata` takes longer than a plan."""
    named = re.compile(r"(\w+)-([^-]+)(-py.*)?\.(dist|egg)-info")
    versions: dict[str, str] = {}
    for folder in reversed(sys.path):
        with suppress(OSError):
            found = filter(None, map(named.fullmatch, os.listdir(folder)))  # noqa: PTH208
            versions |= {match[1].lower(): match[2] for match in found}
    return versions


def reach(subjects: Iterable[str]) -> list[str]:
    reached = {"core"}
    for subject in subjects:
        reached |= {subject, *reach(IMPORTS.get(subject, ()))}
    return sorted(reached)
