"""The receipt of a run that had nothing to do: its answer, and all that the answer rested on.

Planning imports and validates for longer than Python takes to start. So the same command, while
every path that the planner looked at stands as it did, repeats the answer without planning. Any
doubt falls through to the planner, and a receipt never stands in for work.
"""

import json
import os
import stat
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gyre_resources import IMPORTED_AT_NS
from gyre_resources.core.files import digest_json, write_atomic
from gyre_resources.engine.digests import has_settled, signature_of
from gyre_resources.engine.git import ask_git
from gyre_resources.engine.watch import Watch

SETTINGS = ("CUDA_", "DAGSTER_", "GIT_", "GYRE_", "HOME", "PYTHON", "TZ")


class Receipt:
    def __init__(self, var: Path, arguments: Sequence[str]) -> None:
        settings = {name: value for name, value in os.environ.items() if name.startswith(SETTINGS)}
        command = [list(arguments), str(Path.cwd()), sys.path, sys.version, __file__, settings]
        self._path = var / "store" / "receipts" / f"{digest_json(command)}.json"
        self.watch = Watch()

    def answer(self) -> str | None:
        """What the command printed, if it would print the same again."""
        with suppress(OSError, ValueError, TypeError):
            checksum, content = json.loads(self._path.read_bytes())
            if checksum != digest_json(content):
                return None
            answer, start_s, end_s, paths, git = content
            if (
                start_s <= time.time() < end_s
                and all(_state(path, read) == state for path, read, state in paths)
                and all(digest_json(ask_git(*question)) == digest for question, digest in git)
            ):
                return str(answer)
        return None

    def leave(self, answer: str, good_for_s: float) -> None:
        """Unless something changed so lately that the run may not have seen it as it is now."""
        watch, start_s = self.watch, IMPORTED_AT_NS / 1e9
        if not watch.active:
            return
        watch.stop()
        source = [module.__file__ for name, module in sys.modules.items() if name[:4] == "gyre"]
        read = {*watch.read, *filter(None, source), *sys.path}
        with suppress(OSError):
            paths = [
                (path, path in read, _state(path, path in read)) for path in read | watch.probed
            ]
            if all(_stood_still(path, state) for path, _, state in paths):
                git = [(question, digest_json(said)) for question, said in watch.git.items()]
                content = [answer, start_s, start_s + good_for_s, paths, git]
                write_atomic(self._path, json.dumps([digest_json(content), content]))


def _state(path: str, read: bool) -> list[int]:
    """Empty if it is absent. Of a folder that was not listed, only which folder it is."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except (FileNotFoundError, NotADirectoryError):
        return []
    return signature_of(found) if read or not stat.S_ISDIR(found.st_mode) else [found.st_ino]


def _stood_still(path: str, state: list[int]) -> bool:
    if not state:  # had it been removed, its folder would show it
        parent = str(Path(path).absolute().parent)
        return _stood_still(parent, _state(parent, read=True))
    return len(state) == 1 or has_settled(state, IMPORTED_AT_NS)
