"""Digests of files, which are read again only when the file system says that they changed."""

import json
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gyre_resources.core.files import digest_file, write_json

# Timestamps tick coarsely: a file written this recently could change again and look the same.
SETTLING_NS = 2_000_000_000
WORTH_SAVING_BYTES = 100_000
MOST_SAVED = 5_000


def signature(path: Path) -> list[int]:
    """What any write alters. No program can set the last of these back."""
    stat = path.stat()
    return [stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns]


class Digests:
    def __init__(self, memo: Path) -> None:
        self._memo = memo
        self._known: dict[str, tuple[list[int], str]] = {}
        self._unsaved = False
        with suppress(OSError, ValueError, TypeError):
            self._known = {p: (s, digest) for p, s, digest in json.loads(memo.read_bytes())}

    def of(self, path: Path) -> str:
        return self.with_signature(path)[0]

    def with_signature(self, path: Path) -> tuple[str, list[int]]:
        now_ns, before = time.time_ns(), signature(path)
        if now_ns - before[-1] <= SETTLING_NS:
            return digest_file(path), before
        seen, digest = self._known.get(str(path), (None, ""))
        if seen != before:
            digest = _settled_digest(path, *before)
            if before[0] >= WORTH_SAVING_BYTES:
                self._known.pop(str(path), None)
                self._known[str(path)], self._unsaved = (before, digest), True
        return digest, before

    def of_folder(self, folder: Path) -> dict[str, str]:
        files = (path for path in sorted(folder.rglob("*")) if path.is_file())
        return {path.relative_to(folder).as_posix(): self.of(path) for path in files}

    def save(self) -> None:
        """Spare later runs the reading of large files, if the disk allows."""
        if self._unsaved:
            rows = [(path, *known) for path, known in self._known.items()]
            with suppress(OSError):
                write_json(self._memo, rows[-MOST_SAVED:], durable=False)


@lru_cache(maxsize=100_000)
def _settled_digest(path: Path, *signature: int) -> str:
    """Shared by all the runs in a process, such as the solves of an optimiser."""
    return digest_file(path)
