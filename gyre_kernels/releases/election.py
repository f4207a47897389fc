"""Which method has earned one slice.

The margin is one standard error, not a significance test. On real archives a 5% test seldom
promotes a method that is 10% better, and loses the whole gain; the incumbent's advantage on a
near tie is what keeps equals from trading places.

One slice's weeks of evidence are mostly luck, and what helps at one lead mostly helps at the next.
So methods are compared over the neighbouring leads too, unless the slice's own cases are decisive.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from gyre_kernels.forecast.catalogue import BUCKETS, EQUAL_WEIGHT, REFERENCES, VARIABLES
from gyre_kernels.releases.documents import MIN_DAYS
from gyre_kernels.releases.losses import Losses, pooled
from gyre_kernels.releases.records import slice_name, slice_of

MIN_COVERAGE = 0.8
MEMORY_DAYS = 365  # so that a night's work stays bounded
WEIGHED_SHARE, FEWEST_WEIGHED_DAYS = 0.7, 10
NEIGHBOURS_SHARE = 0.8  # for each lead bucket between two slices
OUTCLASSED_ERRORS = 2
FEWEST_DAYS_FOR_DAILY_RAIN = 30

Reason = Literal["won", "reference", "retained", "pinned", "pending"]


@dataclass(frozen=True)
class Ballot:
    method: str | None
    reason: Reason


def weighed(losses: Losses) -> Losses:
    """The newer days. The first cases came from methods that had hardly learnt anything."""
    days = min(losses.days, MEMORY_DAYS)
    return losses.last_days(max(FEWEST_WEIGHED_DAYS, int(WEIGHED_SHARE * days)))


def eligible(losses: Losses) -> list[str]:
    """The methods with enough evidence, best first; a tie goes to the simpler one."""

    def merit(method: str) -> tuple[float, int, str]:
        simplicity = REFERENCES.index(method) if method in REFERENCES else len(REFERENCES)
        return losses.means[method], simplicity, method

    return sorted(losses.answered(MIN_DAYS, MIN_COVERAGE), key=merit)


def untried(name: str, losses: Losses) -> set[str]:
    """Those that cannot be judged yet. A few weeks hold few wet days, and a dry spell flatters."""
    product, variable, _ = slice_of(name)
    is_daily_rain = product == "daily" and VARIABLES[variable].is_rain
    too_soon = is_daily_rain and losses.days < FEWEST_DAYS_FOR_DAILY_RAIN
    return set(losses.methods) - {EQUAL_WEIGHT} if too_soon else set()


def with_neighbours(name: str, slices: Mapping[str, Losses]) -> Losses:
    """A slice's losses together with those of its variable at the other leads."""
    product, variable, bucket = slice_of(name)
    buckets = list(BUCKETS[product])
    weights = {
        other: NEIGHBOURS_SHARE ** abs(place - buckets.index(bucket))
        for place, lead in enumerate(buckets)
        if (other := slice_name(product, variable, lead)) in slices
        and slices[other].methods == slices[name].methods
    }
    return pooled([slices[other] for other in weights], list(weights.values()))


def elect(
    losses: Losses,
    incumbent: str | None = None,
    barred: Collection[str] = (),
    pinned: str | None = None,
    wider: Losses | None = None,
) -> Ballot:
    """The slice's own `losses` say who may stand. The `wider` ones choose among those."""
    if pinned and pinned not in barred and pinned in losses.answered(MIN_DAYS):
        return Ballot(pinned, "pinned")
    ranking = [method for method in eligible(losses) if method not in barred]
    if not (references := [method for method in ranking if method in REFERENCES]):
        return Ballot(incumbent, "retained" if incumbent else "pending")
    wider = wider or losses

    @cache
    def is_outclassed(method: str) -> bool:
        return losses.compare(ranking[0], method).is_better_by(OUTCLASSED_ERRORS)

    def beats(method: str, other: str) -> bool:
        evidence = losses if is_outclassed(other) else wider
        return evidence.compare(method, other).clearly_better

    def qualifies(method: str) -> bool:
        is_earned = method in references or all(beats(method, each) for each in references)
        return is_earned and not is_outclassed(method)

    winner = next(filter(qualifies, sorted(ranking, key=wider.means.__getitem__)), references[0])
    # A backtest that left the incumbent out is no evidence against it.
    if incumbent and (
        incumbent not in losses.methods or (incumbent in ranking and not beats(winner, incumbent))
    ):
        return Ballot(incumbent, "retained")
    return Ballot(winner, "reference" if winner in REFERENCES else "won")


def significance(losses: Losses, method: str) -> float | None:
    """The p-value of a method's lead over the best other reference."""
    references = [name for name in eligible(losses) if name in REFERENCES and name != method]
    return losses.compare(method, references[0]).p_value(-1) if references else None
