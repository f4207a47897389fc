"""What can be asked of a case. The commands, the stages and the Python API share these options."""

from collections.abc import Mapping
from math import prod
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from gyre_kernels.core.errors import InputError
from gyre_kernels.core.expressions import parse
from gyre_resources.core.documents import Model
from gyre_resources.core.steps import DeviceChoice
from gyre_resources.fem.formulas import is_number
from gyre_resources.flow.case_file import Degree, Tolerance

MAX_POINTS = 100_000


def _number(value: Any) -> float:
    """Text may be arithmetic, such as 1/800."""
    try:
        number: Any = parse(value)({}) if isinstance(value, str) else value
    except InputError:
        number = None
    if not is_number(number):
        raise ValueError(f"{value!r:.60} is not a number\nWrite it like 0.3, 1e-3 or 1/800.")
    return float(number)


def _range(text: str) -> list[float]:
    parts = text.split(":")
    if len(parts) < 3 or parts[3:] not in ([], ["log"]):
        raise ValueError(f"'{text}' is not a range\nWrite START:STOP:COUNT, with :log for ratios.")
    start, stop, count = map(_number, parts[:3])
    if not (count.is_integer() and 1 <= count <= MAX_POINTS):
        raise ValueError(f"'{text}' has {count:g} points\nCOUNT is from 1 to {MAX_POINTS:,}.")
    if parts[3:] and start * stop <= 0:
        raise ValueError(f"'{text}' reaches zero\nWith :log, give both ends the same sign.")
    shares = [k / max(count - 1, 1) for k in range(int(count))]
    if parts[3:]:
        values = [start * (stop / start) ** share for share in shares]
    else:
        values = [start * (1 - share) + stop * share for share in shares]
    return [float(f"{value:.14g}") for value in values]  # 0.3, not 0.30000000000000004


def _values(value: Any) -> Any:
    if isinstance(value, str):
        return _range(value) if ":" in value else value.split(",")
    if isinstance(value, Mapping):
        raise ValueError("this is not a list of values\nWrite [1, 2, 3] or START:STOP:COUNT.")
    return list(value) if hasattr(value, "__iter__") else [value]


def _degrees(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return list(value) if hasattr(value, "__iter__") else [value]


def _within_limit(axes: dict[str, list[float]]) -> dict[str, list[float]]:
    if (count := prod(map(len, axes.values()))) > MAX_POINTS:
        raise ValueError(f"the grid has {count:,} points\nThe limit is {MAX_POINTS:,}.")
    return axes


Number = Annotated[float, BeforeValidator(_number, float | str)]
Axis = Annotated[list[Number], Field(min_length=1), BeforeValidator(_values, str | list[float])]


class CaseOptions(Model):
    case: str | dict[str, Any] = Field(description="A case file, or the case itself.")
    set: dict[str, Number] = Field(default={}, description="Values for the case's parameters.")
    gradients: bool = Field(default=False, description="Of every output, by every parameter.")
    estimate: bool = Field(default=False, description="Estimate each output's error.")
    device: DeviceChoice = "auto"


class SolveOptions(CaseOptions):
    degree: Degree | None = None
    adapt: Tolerance | None = Field(
        default=None, description="Find the lowest degree that meets this."
    )


class SweepOptions(SolveOptions):
    vary: Annotated[dict[str, Axis], AfterValidator(_within_limit)] = Field(
        min_length=1, description="Each parameter's values. Several make a grid."
    )


class OrderStudyOptions(CaseOptions):
    degrees: Annotated[list[Degree], BeforeValidator(_degrees, str | list[int])] = Field(
        default=[2, 4, 6, 8], min_length=1
    )
