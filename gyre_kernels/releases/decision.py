"""From backtests, the incumbent and what was served to the content of the next release."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from gyre_kernels.forecast.catalogue import Slice
from gyre_kernels.forecast.evidence import Context, Evaluation
from gyre_kernels.releases import gate
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.documents import LIVE_WINDOW
from gyre_kernels.releases.election import (
    elect,
    eligible,
    significance,
    untried,
    weighed,
    with_neighbours,
)
from gyre_kernels.releases.losses import Losses
from gyre_kernels.releases.records import Choice, Content, Demotion, Json, Standing, slice_of

Served = Mapping[tuple[str, str], Losses]  # by slice and method, under the present context


@dataclass(frozen=True)
class Evidence:
    """The newest completed backtest of one slice."""

    evaluation: Evaluation
    losses: Losses

    @cached_property
    def recent(self) -> "Evidence":
        return Evidence(self.evaluation, weighed(self.losses))

    def choice(self, method: str) -> Choice:
        scored = {*eligible(self.losses), method}
        p_value = significance(self.losses, method)
        return Choice(
            method=method,
            evaluation_id=self.evaluation.id,
            source_kind=self.evaluation.kind,
            dataset=self.evaluation.dataset,
            context_id=self.evaluation.context.fingerprint,
            training_cutoff=self.evaluation.training_cutoff,
            cases=int(self.losses.cases.sum()),
            scores={name: _rounded(self.losses.means[name]) for name in sorted(scored)},
            p_value=None if p_value is None else _rounded(p_value),
        )


@dataclass(frozen=True)
class Decision:
    standing: Standing
    reasons: dict[str, str]  # by slice
    measurements: dict[str, gate.Measurement]  # by slice; of the choice before any replacement


def decide(
    backtests: Mapping[str, Evidence],
    incumbent: Standing,
    served: Served,
    context: Context,
    pinned: Callable[[Slice], str | None],
    now: datetime,
) -> Decision:
    """Elect, then gate. Only the products in `backtests` can change."""
    context_id = context.fingerprint
    held = {k: c for k, c in incumbent.content.choices.items() if c.context_id == context_id}
    demotions = _by_slice(incumbent.demotions)
    completed = {evidence.evaluation.product: evidence for evidence in backtests.values()}

    recent = {name: evidence.recent.losses for name, evidence in backtests.items()}

    choices, reasons, measurements = {}, {}, {}
    for name in sorted(held.keys() | backtests.keys()):
        contest = _Contest(name, backtests.get(name), held.get(name), demotions.get(name, {}))
        choice, reasons[name] = contest.elect(pinned(slice_of(name)), recent)
        if choice:
            measured = measurements[name] = contest.measure(choice, served)
            if measured.verdict == "fail" and (run := completed.get(slice_of(name).product)):
                choice = contest.demote(choice, measured.yardstick, run.evaluation, served, now)
                reasons[name] = "demoted"
            choices[name] = choice
            contest.forget(choice.method, now)
        demotions[name] = contest.demotions

    contexts = {e.evaluation.context.fingerprint: e.evaluation.context for e in completed.values()}
    known = incumbent.content.contexts | {k: c.model_dump(mode="json") for k, c in contexts.items()}
    remembered = tuple(d for name in sorted(demotions) for d in demotions[name].values())
    standing = Standing(content=assemble(choices, known), demotions=remembered)
    return Decision(standing, reasons, measurements)


def watch(
    backtests: Mapping[str, Evidence], incumbent: Standing, served: Served
) -> dict[str, gate.Measurement]:
    """The gate alone, on what is in service."""
    demotions = _by_slice(incumbent.demotions)
    return {
        name: _Contest(name, backtests.get(name), held, demotions.get(name, {})).measure(
            held, served
        )
        for name, held in incumbent.content.choices.items()
    }


def assemble(choices: dict[str, Choice], contexts: Mapping[str, Json]) -> Content:
    """Only the contexts of the slices as they finally stand become part of a release."""
    used = sorted({choice.context_id for choice in choices.values() if choice.context_id})
    return Content(choices=choices, contexts={k: contexts[k] for k in used if k in contexts})


def require_publishable(content: Content) -> None:
    """The blocking half of the gate."""
    choices = content.choices.values()
    if unproven := {c.evaluation_id for c in choices if c.source_kind != "live"}:
        problem = f"the candidate rests on backfilled forecasts: evaluation {_listed(unproven)}"
        raise LedgerError("synthetic_evidence", problem, "Only live forecasts earn a release.")
    remedy = "Run `gyre backtest SITE` again, then promote."
    contexts = {choice.context_id for choice in choices}
    if len(contexts) > 1 or contexts != content.contexts.keys():
        problem = f"the candidate's slices do not share one known context: {_listed(contexts)}"
        raise LedgerError("context_conflict", problem, remedy)
    runs: dict[str | None, Sequence[object]] = {}
    for choice in choices:
        run = (choice.dataset, choice.training_cutoff)
        if runs.setdefault(choice.evaluation_id, run) != run:
            problem = f"evaluation {choice.evaluation_id} is cited with two different datasets"
            raise LedgerError("context_conflict", problem, remedy)


class _Contest:
    """One slice's way through the election and the gate."""

    def __init__(
        self,
        name: str,
        evidence: Evidence | None,
        held: Choice | None,
        demotions: Mapping[str, Demotion],
    ) -> None:
        self.name, self.held, self.demotions = name, held, dict(demotions)
        self.evidence = evidence and evidence.recent
        # Over all days, so that the bad ones on trial do not soon become the promise themselves.
        self.promises = evidence.losses.means if evidence else {}

    def elect(self, pinned: str | None, slices: Mapping[str, Losses]) -> tuple[Choice | None, str]:
        if self.evidence is None:
            return self.held, "carried"
        incumbent = self.held.method if self.held else None
        demotions, losses = self.demotions.values(), self.evidence.losses
        if incumbent and any(d.evaluation_id == self.evidence.evaluation.id for d in demotions):
            return self.held, "retained"
        barred = [
            d.method
            for d in demotions
            if d.method != incumbent and not gate.may_return(losses, d.method, d.since)
        ]
        barred += untried(self.name, losses) - {incumbent, pinned}
        ballot = elect(losses, incumbent, barred, pinned, with_neighbours(self.name, slices))
        if ballot.method is None or ballot.method == incumbent:
            return self.held, ballot.reason
        return self.evidence.choice(ballot.method), ballot.reason

    def measure(self, choice: Choice, served: Served) -> gate.Measurement:
        method = choice.method
        losses = served.get((self.name, method))
        if losses and method in self.demotions:  # it has answered for what it served before
            losses = losses.issued_since(self.demotions[method].since)
        return gate.judge(losses, method, self.promises.get(method, choice.scores.get(method)))

    def demote(
        self, failed: Choice, yardstick: str, newest: Evaluation, served: Served, now: datetime
    ) -> Choice:
        """The replacement is judged in its turn, so that what comes out passes the gate."""
        evaluation = self.evidence.evaluation if self.evidence else newest
        self.demotions[failed.method] = Demotion(
            slice=self.name, method=failed.method, since=now, evaluation_id=evaluation.id
        )
        if self.held and self.held.method == yardstick:
            choice = self.held
        elif self.evidence and yardstick in self.evidence.losses.methods:
            choice = self.evidence.choice(yardstick)
        else:
            choice = failed.replace(method=yardstick, p_value=None)
        measured = self.measure(choice, served)
        if measured.verdict == "fail":
            return self.demote(choice, measured.yardstick, newest, served, now)
        return choice

    def forget(self, serving: str, now: datetime) -> None:
        """Drop the record of a method that is back, once its bad days have left the window."""
        if serving in self.demotions and self.demotions[serving].since < now - LIVE_WINDOW:
            del self.demotions[serving]


def _by_slice(demotions: Iterable[Demotion]) -> dict[str, dict[str, Demotion]]:
    grouped: dict[str, dict[str, Demotion]] = {}
    for demotion in demotions:
        grouped.setdefault(demotion.slice, {})[demotion.method] = demotion
    return grouped


def _rounded(value: float) -> float:
    """A release's id must not hang on the order in which a sum was taken."""
    return float(f"{value:.5g}")


def _listed(names: Iterable[str | None]) -> str:
    return ", ".join(sorted(map(str, names)))
