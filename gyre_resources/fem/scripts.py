"""Gmsh scripts, and the other files that they read."""

import re
from pathlib import Path

_COMMENTS = re.compile(r'("[^"]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_READS = re.compile(
    r"\b(?:Include|Merge\w*|Open|ShapeFromFile|ListFromFile|FileExists|FileName)\b"
    r'[\s(\[=]*(?:"([^"]*)")?'
)
_UNTRACEABLE = re.compile(r"\b(\w*SystemCall|System|GetEnv|Today|Rand|OnelabRun|CommandLine)\b")


def is_script(path: Path) -> bool:
    """A Gmsh script is code: it can run programs, and read any file."""
    return path.suffix.lower() == ".geo"


def script_sources(script: Path) -> tuple[list[Path], bool]:
    """The files that a script names, directly or not, and whether its mesh depends on no more."""
    found, complete = [script], True
    for path in found:
        if path.is_file() and path.suffix.lower() not in (".msh", ".step", ".stp", ".brep"):
            text = _COMMENTS.sub(r"\1", path.read_text("utf-8", errors="replace"))
            names = _READS.findall(text)
            complete &= all(names) and not _UNTRACEABLE.search(text)
            named = dict.fromkeys((path.parent / name).resolve() for name in names if name)
            found += [other for other in named if other not in found]
    return found[1:], complete
