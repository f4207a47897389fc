"""Digests of files, which are read again only when the file system says that they changed."""

import json
import time
from contextlib import suppress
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
        now_ns, before = time.time_ns(), signature(path)
        seen, digest = self._known.get(str(path), (None, ""))
        if seen != before:
            digest = digest_file(path)
            if now_ns - before[-1] > SETTLING_NS:
                self._known.pop(str(path), None)
                self._known[str(path)] = before, digest
                self._unsaved |= before[0] >= WORTH_SAVING_BYTES
        return digest

    def of_folder(self, folder: Path) -> dict[str, str]:
        files = (path for path in sorted(folder.rglob("*")) if path.is_file())
        return {path.relative_to(folder).as_posix(): self.of(path) for path in files}

    def save(self) -> None:
        """Spare later runs the reading of large files, if the disk allows."""
        if self._unsaved:
            rows = [(p, s, d) for p, (s, d) in self._known.items() if s[0] >= WORTH_SAVING_BYTES]
            with suppress(OSError):
                write_json(self._memo, rows[-MOST_SAVED:])
