"""What git knows: the files of a work tree, and Gyre's own revision."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gyre_resources.core.code import SOURCE_ROOT, STEP_PACKAGES, files_below, installed_version
from gyre_resources.core.files import digest_file, digest_json

# No computation reads these, so a run that writes its records does not dirty itself.
NOT_SOURCE = (".github", "gyre_docs/records", "var")
SHORT_DIGEST = 12
ANSWERED = "gyre.git"  # an audit event, with the question and its answer


def gyre_version() -> str:
    return installed_version("gyre-dagster") or "unknown"


def revision(root: Path = SOURCE_ROOT, digest: Callable[[Path], str] = digest_file) -> str:
    """The commit, `<commit>+dirty.<digest>`, or without git `<version>+source.<digest>`.

    An image has no git, and names the commit that it was built from in place of the version.
    """
    commit = ask_git(root, "rev-parse", "HEAD") if (root / ".git").exists() else None
    if commit is None:
        packages = ("gyre", "gyre_docs", *STEP_PACKAGES)
        files = [path for package in packages for path in files_below(root / package)]
        source = {path.relative_to(root).as_posix(): digest(path) for path in files}
        origin = os.environ.get("GYRE_REVISION") or gyre_version()
        return f"{origin}+source.{digest_json(source)[:SHORT_DIGEST]}"
    counted = (".", *(f":(exclude){path}" for path in NOT_SOURCE))
    status = _names(root, "status", "--porcelain", "--no-renames", "-uall", "-z", "--", *counted)
    changes = {line[3:]: _content(root / line[3:], digest) for line in status}
    return f"{commit}+dirty.{digest_json(changes)[:SHORT_DIGEST]}" if changes else commit


def work_tree_root(folder: Path) -> Path | None:
    """None where git does not watch the folder, which includes a folder that it ignores."""
    top = ask_git(folder, "rev-parse", "--show-toplevel")
    if not top:
        return None
    ignored = Path(top) != folder and ask_git(folder, "check-ignore", "-q", ".") is not None
    return None if ignored else Path(top)


def work_tree_manifest(root: Path, digest: Callable[[Path], str], skip: Path) -> dict[str, str]:
    """Tracked and new files as they stand, in submodules too. Ignored files are left out."""
    listing = ask_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing is None:
        raise OSError(0, "git cannot list this work tree", str(root))
    manifest = {}
    skipped = (f"{skip.relative_to(root)}/",) if skip.is_relative_to(root) else ()
    for name in filter(None, listing.split("\0")):
        path = root / name
        if name.startswith(skipped):
            continue
        if content := _content(path, digest):
            manifest[name] = content
        elif (path / ".git").exists():
            inner = work_tree_manifest(path, digest, skip)
            manifest |= {f"{name.rstrip('/')}/{key}": value for key, value in inner.items()}
    return manifest


def _content(path: Path, digest: Callable[[Path], str]) -> str:
    """Empty for a file that was deleted, and for a folder."""
    link = f" -> {path.readlink()}" if path.is_symlink() else ""
    if not path.is_file():
        return link
    return digest(path) + (" executable" if os.access(path, os.X_OK) else "") + link


def _names(folder: Path, *arguments: str) -> list[str]:
    return list(filter(None, (ask_git(folder, *arguments) or "").split("\0")))


def ask_git(folder: Path | str, *arguments: str) -> str | None:
    """None if git is not installed or says no."""
    # A hook's GIT_DIR would point git at another repository than the one around the folder.
    located = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in located}
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    answer = None
    with suppress(FileNotFoundError, subprocess.CalledProcessError):
        done = subprocess.run(command, capture_output=True, env=environment, check=True)
        answer = os.fsdecode(done.stdout).removesuffix("\n")
    sys.audit(ANSWERED, (str(folder), *arguments), answer)
    return answer
