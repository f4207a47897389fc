"""A shell stage's command, and the files that it says it reads."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from subprocess import TimeoutExpired
from typing import BinaryIO

from gyre_kernels.core.errors import RunError
from gyre_resources.core.processes import describe_exit, tethered

ECHO_INTERVAL_S = 0.2
ECHO_BYTES, ERROR_BYTES = 50_000, 2_000


def files_matching(patterns: Sequence[str], folder: Path) -> dict[str, Path]:
    """By name as seen from `folder`. A pattern that matches nothing stands for itself."""
    files: dict[str, Path] = {}
    for pattern in map(os.path.expanduser, patterns):
        matches = [] if (folder / pattern).exists() else _glob(pattern, folder)
        for match in matches or [pattern]:
            names = _glob(f"{escape(match)}/**", folder) if (folder / match).is_dir() else [match]
            files |= {name: folder / name for name in names if not (folder / name).is_dir()}
    return files


def _glob(pattern: str, folder: Path) -> list[str]:
    return glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207


def run_command(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdout: Path,
    stderr: Path,
    timeout_s: float | None,
    echo: Callable[[str], None],
) -> None:
    """Text goes to `sh -e`, so any failing line fails it. A list is run as it is."""
    arguments = ["/bin/sh", "-ec", command] if isinstance(command, str) else command
    environment = {**os.environ, **env}
    deadline = time.monotonic() + (timeout_s or float("inf"))
    try:
        # Files, not pipes: a daemon that the command leaves running would hold a pipe open.
        with (
            stdout.open("wb") as out,
            stderr.open("wb") as err,
            stdout.open("rb") as out_reader,
            stderr.open("rb") as err_reader,
            tethered(arguments, cwd=cwd, env=environment, stdout=out, stderr=err) as process,
        ):
            while process.returncode is None:
                if time.monotonic() > deadline:
                    raise RunError(f"the command took over {timeout_s:g} s", "Raise `timeout_s`.")
                with suppress(TimeoutExpired):
                    process.wait(ECHO_INTERVAL_S)
                for reader in (out_reader, err_reader):
                    if news := _tail(reader, ECHO_BYTES, whole_lines=process.returncode is None):
                        echo(news)
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        problem = f"cannot start the command: {error.strerror}: {error.filename}"
        raise RunError(problem, "Check `run` and `cwd`.") from None
    if process.returncode:
        with (stderr if stderr.stat().st_size else stdout).open("rb") as reader:
            last_words = _tail(reader, ERROR_BYTES)
        raise RunError(f"the command {describe_exit(process.returncode)}", last_words)


def _tail(reader: BinaryIO, most_bytes: int, *, whole_lines: bool = False) -> str:
    """The end of what has been written since the last look."""
    start, end = reader.tell(), reader.seek(0, os.SEEK_END)
    reader.seek(max(start, end - most_bytes))
    news = reader.read(most_bytes)
    length = news.rfind(b"\n") + 1 if whole_lines else len(news)
    reader.seek(length - len(news), os.SEEK_CUR)
    return news[:length].decode(errors="replace").rstrip()
