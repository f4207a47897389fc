"""The little that differs between NumPy and CuPy. Kernels call their array namespace `xp`."""

import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Namespace = Any
Array = Any  # of a namespace; NDArray means the host
Item = TypeVar("Item")
Done = TypeVar("Done")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = min(_CORES, 8)  # more only queue for the interpreter
_GPU_BATCH_FACTOR = 512
_HEAP_BYTES = 30_000_000


def namespace(device: str) -> Namespace:
    return importlib.import_module({"cpu": "numpy", "gpu": "cupy"}[device])


def to_host(array: Array) -> NDArray[Any]:
    return np.asarray(array.get() if hasattr(array, "get") else array)


def to_device(xp: Namespace, value: Any) -> Array:
    """A host array becomes the namespace's; a scalar stays one."""
    return xp.asarray(value) if np.ndim(value) else np.asarray(value).item()


def batch_entries(xp: Namespace, on_cpu: int) -> int:
    """A CPU wants batches that fit its cache; a GPU wants few launches."""
    return on_cpu if xp is np else on_cpu * _GPU_BATCH_FACTOR


def split(span: slice, most: int) -> list[slice]:
    """The fewest equal parts that have at most so many members."""
    length = span.stop - span.start
    count = -(-length // max(most, 1))
    return [
        slice(span.start + k * length // count, span.start + (k + 1) * length // count)
        for k in range(count)
    ]


def add_at(xp: Namespace, target: Array, indices: Array, values: Array) -> None:
    """target[indices] += values, with repeated indices adding up."""
    if target.dtype.kind == "c":  # CuPy has no complex atomics
        add_at(xp, target.real, indices, values.real)
        add_at(xp, target.imag, indices, values.imag)
    else:
        xp.add.at(target, indices.ravel(), values.ravel())


def add_to_rows(target: NDArray[Any], indices: NDArray[Any], values: NDArray[Any]) -> None:
    """target[:, indices] += values on the host, with repeated indices adding up."""
    for row, terms in zip(target, values, strict=True):
        np.add.at(row, indices, terms)


def each(
    xp: Namespace, work: Callable[[Item], Done], items: Sequence[Item], threads: bool = True
) -> list[Done]:
    """Map over independent batches, on all of a CPU's cores."""
    if xp is not np or not threads or min(len(items), _THREADS) < 2:
        return [work(item) for item in items]
    done: list[Any] = [None] * len(items)
    queue, on_error = enumerate(items), np.geterr()

    def drain() -> None:
        with np.errstate(**on_error):
            for index, item in queue:
                done[index] = work(item)

    others = [_pool(os.getpid()).submit(drain) for _ in range(min(len(items), _THREADS) - 1)]
    try:
        drain()
    finally:
        wait(others)
    for other in others:
        other.result()
    return done


@contextmanager
def solver_settings() -> Iterator[None]:
    """BLAS keeps to one thread, as `each` fills the cores. Overflow is judged by its results."""
    _prepare_heap()
    with _blas().limit(limits=1), np.errstate(all="ignore"):
        yield


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_THREADS - 1, initializer=_prepare_heap)


def _prepare_heap() -> None:
    """Page faults would take a third of a small solve.

    Once glibc has seen a block this large freed, it keeps smaller ones for reuse. The second then
    comes from this thread's heap, and NumPy asks for huge pages there. Neither is ever touched.
    """
    for _ in range(2):
        np.empty(_HEAP_BYTES, np.uint8)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
