"""Which method has earned one slice.

The margin is one standard error, not a significance test. On real archives a 5% test seldom
promotes a method that is 10% better, and loses the whole gain; the incumbent's advantage on a
near tie is what keeps equals from trading places.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from gyre_kernels.forecast.catalogue import REFERENCES
from gyre_kernels.releases.documents import MIN_DAYS
from gyre_kernels.releases.losses import Losses

MIN_COVERAGE = 0.8
MEMORY_DAYS = 365  # so that a night's work stays bounded
WEIGHED_SHARE, FEWEST_WEIGHED_DAYS = 0.7, 10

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


def elect(
    losses: Losses,
    incumbent: str | None = None,
    barred: Collection[str] = (),
    pinned: str | None = None,
) -> Ballot:
    if pinned and pinned not in barred and pinned in losses.answered(MIN_DAYS):
        return Ballot(pinned, "pinned")
    ranking = [method for method in eligible(losses) if method not in barred]
    winner = _winner(losses, ranking)
    if winner is None:
        return Ballot(incumbent, "retained" if incumbent else "pending")
    if incumbent and _holds_its_place(losses, ranking, incumbent, winner):
        return Ballot(incumbent, "retained")
    return Ballot(winner, "reference" if winner in REFERENCES else "won")


def significance(losses: Losses, method: str) -> float | None:
    """The p-value of a method's lead over the best other reference."""
    references = [name for name in eligible(losses) if name in REFERENCES and name != method]
    return losses.compare(method, references[0]).p_value(-1) if references else None


def _winner(losses: Losses, ranking: list[str]) -> str | None:
    references = [method for method in ranking if method in REFERENCES]
    if not references:
        return None
    for challenger in ranking[: ranking.index(references[0])]:
        if all(losses.compare(challenger, reference).clearly_better for reference in references):
            return challenger
    return references[0]


def _holds_its_place(losses: Losses, ranking: list[str], incumbent: str, winner: str) -> bool:
    if incumbent not in losses.methods:
        return True  # a backtest that left it out is no evidence against it
    return incumbent in ranking and not losses.compare(winner, incumbent).clearly_better
