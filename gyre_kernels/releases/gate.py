"""Whether a method in service is keeping its promise."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gyre_kernels.forecast.catalogue import YARDSTICKS
from gyre_kernels.releases.losses import Losses

MIN_DAYS = 3
TOLERATED_FACTOR = 1.5
SIGNIFICANCE = 0.001
PROBATION_DAYS = 7

SERVED = "served"  # the column of live losses that stands beside the yardsticks'


@dataclass(frozen=True)
class Measurement:
    """Telemetry: it is shown and logged, but is no part of any release."""

    method: str
    verdict: Literal["pass", "fail", "too_early"]
    promised: float | None
    cases: int = 0
    error: float | None = None
    yardstick: str = YARDSTICKS[0]
    yardstick_error: float | None = None


def judge(
    losses: Losses | None, method: str, promised: float | None, column: str = SERVED
) -> Measurement:
    """A method fails only if the yardstick did better, so weather that hurts all demotes none."""
    if losses is None or not losses.days:
        return Measurement(method, "too_early", promised)
    yardstick = min((y for y in YARDSTICKS if y in losses.methods), key=losses.means.__getitem__)
    error = losses.means[column]
    verdict: Literal["pass", "fail", "too_early"] = "pass"
    if losses.days < MIN_DAYS:
        verdict = "too_early"
    elif method != yardstick and error > losses.means[yardstick]:
        gap = losses.compare(column, yardstick)
        broke_promise = promised is not None and error > TOLERATED_FACTOR * promised
        if gap.excess > 0 and (broke_promise or gap.p_value(+1) < SIGNIFICANCE):
            verdict = "fail"
    cases = int(losses.cases.sum())
    return Measurement(method, verdict, promised, cases, error, yardstick, losses.means[yardstick])


def may_return(backtest: Losses, method: str, demoted_at: datetime) -> bool:
    """Whether a demoted method has since had a week of backtest cases that pass the gate."""
    since = backtest.issued_since(demoted_at).last_days(PROBATION_DAYS)
    if since.days < PROBATION_DAYS or method not in since.answered(1):
        return False
    return judge(since, method, backtest.means[method], column=method).verdict == "pass"
