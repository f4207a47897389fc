"""The forecast methods, by name."""

from gyre_kernels.forecast.methods.base import Memory, Method
from gyre_kernels.forecast.methods.experts import Experts
from gyre_kernels.forecast.methods.rain import Rain
from gyre_kernels.forecast.methods.references import (
    BestSource,
    Climatology,
    EqualWeight,
    Median,
    Persistence,
)
from gyre_kernels.forecast.methods.regressions import Anchored, BiasCorrected, Damped, Ridge
from gyre_kernels.forecast.methods.terrain import Terrain

BUILT_IN: dict[str, type[Method]] = {
    "equal_weight": EqualWeight,
    "median": Median,
    "best_source": BestSource,
    "persistence": Persistence,
    "climatology": Climatology,
    "terrain": Terrain,
    "bias_corrected": BiasCorrected,
    "damped": Damped,
    "anchored": Anchored,
    "ridge": Ridge,
    "rain": Rain,
    "experts": Experts,
}

__all__ = ["BUILT_IN", "Memory", "Method"]
