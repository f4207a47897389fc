"""Writes that survive a crash whole or not at all, and digests of what was written."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic_path(path: Path, *, overwrite: bool = True, durable: bool = True) -> Iterator[Path]:
    """A hidden file to write, which takes the name `path` once it is safely on disk.

    Without `overwrite` the first writer wins, and the others get FileExistsError. Without
    `durable` it is spared the wait for the disk, and a power cut may damage it.
    """
    flush: Callable[[Path], None] = sync if durable else lambda path: None
    make_folder(path.parent, flush)
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        yield draft
        flush(draft)
        (os.replace if overwrite else os.link)(draft, path)
        flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_atomic(path: Path, content: bytes | str, *, overwrite: bool = True) -> None:
    with atomic_path(path, overwrite=overwrite) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, value: Any, *, overwrite: bool = True, durable: bool = True) -> None:
    with atomic_path(path, overwrite=overwrite, durable=durable) as draft:
        draft.write_bytes(json.dumps(value, indent=1).encode() + b"\n")


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path, flush: Callable[[Path], None] = sync) -> None:
    """Create a folder and its parents so that they outlast a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent, flush)
        folder.mkdir(exist_ok=True)
        flush(folder.parent)


def digest_json(value: Any) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
