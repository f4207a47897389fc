"""Digests of files, which are read again only when the file system says that they changed."""

import json
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gyre_resources.core.files import digest_file, write_json

SECOND_NS = 1_000_000_000
WORTH_SAVING_BYTES = 100_000
MOST_SAVED = 5_000


def signature_of(stat: os.stat_result) -> list[int]:
    """What any write alters. No program can set the last of these back."""
    return [stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns]


def has_settled(signature: list[int], now_ns: int) -> bool:
    """Timestamps tick coarsely: within a tick, a file could change again and look the same."""
    changed_ns = signature[-1]
    longest_tick_ns = SECOND_NS // 20 if changed_ns % SECOND_NS else 2 * SECOND_NS
    return now_ns - changed_ns > longest_tick_ns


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
        now_ns, before = time.time_ns(), signature_of(path.stat())
        if not has_settled(before, now_ns):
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
