"""Reads that keep "it is not there" apart from "it cannot be read"."""

import os
from pathlib import Path

from gyre_kernels.releases.diagnostics import Kind, LedgerError
from gyre_kernels.releases.records import Json, parse_object


def site_folder(var: Path, site_name: str) -> Path:
    return var / "sites" / site_name


def maintenance_folder(var: Path, site_name: str) -> Path:
    return site_folder(var, site_name) / "maintenance"


def is_absent(path: Path) -> bool:
    """False also where that cannot be told, or a link leads nowhere: reading then says why."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def stems(folder: Path, suffix: str = "") -> list[str]:
    """The sorted names in a folder, less their suffix. Hidden files are drafts, and are skipped."""
    if is_absent(folder):
        return []
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each would cost ten times as much)
    except OSError as error:
        problem, remedy = f"cannot list it: {error.strerror}", "Mend its permissions or restore it."
        raise LedgerError("unlistable_folder", problem, remedy, str(folder)) from None
    return sorted(n.removesuffix(suffix) for n in names if n.endswith(suffix) and n[0] != ".")


def read_bytes(path: Path, unreadable: Kind) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise LedgerError(unreadable, f"cannot read: {error.strerror}", place=str(path)) from None


def read_record(path: Path) -> Json:
    """The report of one maintenance run."""
    return parse_object(read_bytes(path, "unreadable_record"), "unreadable_record", str(path))
