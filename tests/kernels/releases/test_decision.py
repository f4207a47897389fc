from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from gyre_kernels.forecast.evidence import Context, Evaluation
from gyre_kernels.releases.decision import Evidence, decide, require_publishable
from gyre_kernels.releases.diagnostics import LedgerError
from gyre_kernels.releases.gate import judge
from gyre_kernels.releases.losses import Losses
from gyre_kernels.releases.records import Standing

HOURLY, DAILY = "hourly.temp_c.1-3h", "daily.temp_c.D2"
CONTEXT = Context(code_version="a", configuration="a", sources=(), features=(), truth={})
CHANGED = CONTEXT.model_copy(update={"code_version": "b"})


def night(day):
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(days=day)


def losses(today, days, **means):
    loss = np.column_stack([np.broadcast_to(mean, days) for mean in means.values()]).astype(float)
    dates = np.arange(today - days, today)
    return Losses(tuple(means), dates, dates, np.ones(days), np.ones_like(loss), loss)


def backtest(today, name=HOURLY, context=CONTEXT, kind="live", ridge=0.5):
    product = name.split(".")[0]
    run = Evaluation(
        id=f"{product}-{today}-{context.code_version}",
        product=product,
        status="completed",
        context=context,
        dataset=f"data-{today}",
        kind=kind,
        window="expanding",
        methods=(),
        variables=(),
        training_cutoff=night(today),
    )
    return {name: Evidence(run, losses(today, 30, equal_weight=1.1, median=1, ridge=ridge))}


def bad_service(today, name=HOURLY):
    return {(name, "ridge"): losses(today, 4, served=3, equal_weight=1, median=1.2)}


def hold(today, backtests, incumbent=None, served=None, context=CONTEXT, pin=None):
    standing = incumbent.standing if incumbent else Standing()
    return decide(backtests, standing, served or {}, context, lambda _: pin, night(today))


def method(decision, name=HOURLY):
    return decision.standing.content.choices[name].method


NOISE = 0.4 * (-1.0) ** np.arange(14)


@pytest.mark.parametrize(
    ("days", "served", "yardstick", "verdict"),
    [
        pytest.param(2, 9, 1, "too_early", id="two days say nothing"),
        pytest.param(3, 9, 1, "fail", id="three days do"),
        pytest.param(14, 1.6 + NOISE, 1.5, "fail", id="promise broken and worse"),
        pytest.param(14, 1.4 + NOISE, 1.3, "pass", id="a little worse within its promise"),
        pytest.param(14, 1.0 + NOISE / 10, 0.8, "fail", id="surely worse within its promise"),
        pytest.param(14, 5 + NOISE, 5.1, "pass", id="a storm that hurts all"),
    ],
)
def test_the_gate_fails_only_what_the_yardstick_beat(days, served, yardstick, verdict):
    measured = judge(
        losses(50, days, served=served, equal_weight=9.5, median=yardstick), "ridge", 1
    )
    assert (measured.verdict, measured.yardstick) == (verdict, "median")


def test_an_unchanged_slice_keeps_its_evaluation():
    first = hold(40, backtest(40))
    assert hold(41, backtest(41), first).standing == first.standing


@pytest.mark.parametrize(
    ("name", "days", "pin", "winner"),
    [
        ("daily.pop.D2", 20, None, "equal_weight"),
        ("daily.pop.D2", 20, "ridge", "ridge"),
        ("daily.pop.D2", 45, None, "ridge"),
        ("hourly.pop.1-3h", 20, None, "ridge"),
    ],
)
def test_a_few_weeks_do_not_decide_daily_rain(name, days, pin, winner):
    run = backtest(50, name)[name].evaluation
    evidence = Evidence(run, losses(50, days, equal_weight=0.2, median=0.15, ridge=0.1))
    assert method(hold(50, {name: evidence}, pin=pin), name) == winner


def test_measurements_stay_out_of_the_content():
    first = hold(40, backtest(40))
    good = {(HOURLY, "ridge"): losses(45, 4, served=0.6, equal_weight=1, median=1)}
    later = hold(45, backtest(45), first, good)
    assert later.measurements[HOURLY].error == pytest.approx(0.6)
    assert later.standing == first.standing


def test_the_promise_is_that_of_the_newest_backtest():
    later = hold(45, backtest(45, ridge=0.7), hold(40, backtest(40)))
    assert later.measurements[HOURLY].promised == pytest.approx(0.7)


@pytest.mark.parametrize("pin", [None, "ridge"])
def test_a_failing_method_gives_way_to_the_yardstick_and_the_result_is_publishable(pin):
    demoted = hold(45, backtest(45), hold(40, backtest(40)), bad_service(45), pin=pin)
    assert (method(demoted), demoted.reasons[HOURLY]) == ("equal_weight", "demoted")
    require_publishable(demoted.standing.content)
    assert hold(45, backtest(45), demoted, bad_service(45), pin=pin).standing == demoted.standing


@pytest.mark.parametrize("context", [CONTEXT, CHANGED])
def test_a_demoted_method_returns_after_seven_passing_days(context):
    demoted = hold(45, backtest(45), hold(40, backtest(40)), bad_service(45))

    def then(today, ridge=0.5):
        runs = backtest(today, context=context, ridge=ridge)
        served = bad_service(45) if context == CONTEXT else {}
        return method(hold(today, runs, demoted, served, context))

    assert then(51) != "ridge"
    assert then(52) == "ridge"
    assert then(52, ridge=np.r_[np.full(23, 0.1), np.full(7, 1.5)]) != "ridge"


def test_a_product_that_did_not_complete_keeps_its_choices_even_if_they_fail():
    both = hold(40, backtest(40) | backtest(40, DAILY))
    later = hold(45, backtest(45, ridge=2), both, bad_service(45, DAILY))
    assert later.standing.content.choices[DAILY] == both.standing.content.choices[DAILY]
    assert later.measurements[DAILY].verdict == "fail"
    assert method(later) == "median"


def test_a_carried_choice_in_a_completed_product_is_gated():
    other = "hourly.pop.1-3h"
    both = hold(40, backtest(40) | backtest(40, other))
    assert method(hold(45, backtest(45), both, bad_service(45, other)), other) == "equal_weight"


def test_choices_and_contexts_of_other_code_play_no_part():
    both = hold(40, backtest(40) | backtest(40, DAILY))
    content = hold(41, backtest(41, context=CHANGED), both, context=CHANGED).standing.content
    assert (list(content.choices), list(content.contexts)) == ([HOURLY], [CHANGED.fingerprint])


def test_each_slice_names_its_own_dataset_and_an_unknown_cutoff_stays_unknown():
    content = hold(41, backtest(41, DAILY), hold(40, backtest(40))).standing.content
    assert [content.choices[name].dataset for name in (HOURLY, DAILY)] == ["data-40", "data-41"]
    assert content.training_cutoff == night(41)
    unknown = {HOURLY: content.choices[HOURLY].replace(training_cutoff=None)}
    assert content.replace(choices=content.choices | unknown).training_cutoff is None


@pytest.mark.parametrize(
    ("backtests", "kind"),
    [
        (backtest(40, kind="synthetic"), "synthetic_evidence"),
        (backtest(40) | backtest(40, DAILY, CHANGED), "context_conflict"),
    ],
)
def test_what_may_not_be_published_gets_a_typed_diagnostic(backtests, kind):
    with pytest.raises(LedgerError) as refusal:
        require_publishable(hold(40, backtests).standing.content)
    assert refusal.value.diagnostic["kind"] == kind
