"""Kernels know what is wrong; only their caller knows where it was written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gyre_kernels.core.errors import GyreError


@contextmanager
def located(place: str | Callable[[str], str]) -> Iterator[None]:
    """Give this place to any error that has none yet. A function finds it from the problem."""
    try:
        yield
    except GyreError as error:
        if error.place:
            raise
        found = place if isinstance(place, str) else place(error.problem)
        raise type(error)(error.problem, error.remedy, found) from None
