"""File locks that the kernel drops when their holder dies, so none is ever left behind."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(
    path: Path,
    on_wait: Callable[[], None] = lambda: None,
    *,
    shared: bool = False,
    wait: bool = True,
) -> Iterator[None]:
    """Without `wait`, a lock that is held raises BlockingIOError."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise
            on_wait()
            fcntl.flock(file, mode)
        yield
