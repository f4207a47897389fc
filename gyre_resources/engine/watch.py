"""Everything outside itself that this process looks at, seen where Python meets the system."""

import os
import sys
from collections.abc import Callable
from typing import Any

from gyre_resources.engine.git import ANSWERED


class Watch:
    """It notes paths until it is stopped, which it does itself on meeting what it cannot note."""

    def __init__(self) -> None:
        self.read: set[str] = set()  # files opened and folders listed
        self.probed: set[str] = set()  # asked only whether they exist, and what they are
        self.git: dict[tuple[str, ...], str | None] = {}  # the answer to each question
        self.active = False
        self._originals = os.stat, os.lstat

    def start(self) -> None:
        self.active = True
        sys.addaudithook(self._hear)
        # These two raise no audit event, and all of `exists`, `is_file` and `resolve` rest on them.
        os.stat, os.lstat = map(self._noting, self._originals)

    def stop(self) -> None:
        if self.active:
            self.active = False
            os.stat, os.lstat = self._originals

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self.active:
            return
        if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_APPEND):
            _note(arguments[0], self.read)
        elif event in ("os.listdir", "os.scandir"):
            _note(arguments[0] or ".", self.read)
        elif event == ANSWERED:
            self.git[arguments[0]] = arguments[1]
        elif event == "socket.connect" or (event == "subprocess.Popen" and arguments[0] != "git"):
            self.stop()

    def _noting(self, stat: Callable[..., os.stat_result]) -> Callable[..., os.stat_result]:
        def noted(path: Any, **options: Any) -> os.stat_result:
            _note(path, self.probed)
            return stat(path, **options)

        return noted


def _note(path: Any, paths: set[str]) -> None:
    if not isinstance(path, int):  # a descriptor was noted when it was opened
        paths.add(os.fsdecode(path))
