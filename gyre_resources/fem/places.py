"""Kernels know what is wrong; only their caller knows where it was written."""

from collections.abc import Iterator
from contextlib import contextmanager

from gyre_kernels.core.errors import GyreError


@contextmanager
def located(place: str) -> Iterator[None]:
    """Give this place to any error that has none yet."""
    try:
        yield
    except GyreError as error:
        if error.place:
            raise
        raise type(error)(error.problem, error.remedy, place) from None
