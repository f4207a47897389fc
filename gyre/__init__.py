"""Gyre's front doors: the command line and the Python API. A name is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gyre.flow import order_study as order_study
    from gyre.flow import solve as solve
    from gyre.flow import sweep as sweep
    from gyre.forecasts import predict as predict
    from gyre.verification import verify as verify
    from gyre.wind import terrain as terrain
    from gyre_kernels.core.errors import GyreError as GyreError
    from gyre_kernels.core.errors import InputError as InputError
    from gyre_kernels.core.errors import RunError as RunError

_HOMES = {
    "solve": "gyre.flow",
    "sweep": "gyre.flow",
    "order_study": "gyre.flow",
    "terrain": "gyre.wind",
    "verify": "gyre.verification",
    "predict": "gyre.forecasts",
    "GyreError": "gyre_kernels.core.errors",
    "InputError": "gyre_kernels.core.errors",
    "RunError": "gyre_kernels.core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gyre' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
