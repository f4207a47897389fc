import numpy as np
import pytest
from scipy.signal import lfilter

from gyre_kernels.releases.election import elect, significance, weighed, with_neighbours
from gyre_kernels.releases.losses import Losses

YEAR = 365


def losses(covered=None, **daily):
    """One case a day."""
    loss = np.column_stack(list(daily.values())).astype(float)
    days, share = np.arange(len(loss)), [(covered or {}).get(name, 1.0) for name in daily]
    return Losses(tuple(daily), days, days, np.ones(len(loss)), np.ones_like(loss) * share, loss)


def level(mean, days=20, swing=0.0):
    return mean + swing * (-1.0) ** np.arange(days)


def nightly_winners(advantage, days, seed):
    """Differences as measured on real archives: 0.33 × MAE a day, with autocorrelation 0.4."""
    shocks = np.random.default_rng(seed).normal(0, 0.33 * np.sqrt(1 - 0.4**2), days + 20)
    ridge = 1 - advantage + lfilter([1], [1, -0.4], shocks)[20:]
    serving = None
    for night in range(1, days + 1):
        serving = elect(
            weighed(losses(equal_weight=np.ones(night), ridge=ridge[:night])), serving
        ).method
        yield serving == "ridge"


def test_a_method_ten_percent_better_serves_by_day_30_in_most_runs():
    assert np.mean([[*nightly_winners(0.1, 30, seed)][-1] for seed in range(300)]) >= 0.7


def test_a_method_ten_percent_worse_seldom_serves():
    assert np.mean([[*nightly_winners(-0.1, YEAR, seed)] for seed in range(150)]) < 0.06


def test_equals_swap_less_than_twice_a_year():
    swaps = [np.diff([*nightly_winners(0, YEAR, seed)]).sum() for seed in range(60)]
    assert 0 < np.mean(swaps) < 2


@pytest.mark.parametrize(("days", "method"), [(6, None), (7, "ridge")])
def test_a_challenger_needs_seven_days(days, method):
    assert elect(losses(equal_weight=level(1, days), ridge=level(0.5, days))).method == method


@pytest.mark.parametrize(("share", "method"), [(0.79, "equal_weight"), (0.81, "ridge")])
def test_a_challenger_needs_to_answer_four_cases_in_five(share, method):
    scored = losses({"ridge": share}, equal_weight=level(1), ridge=level(0.5))
    assert elect(scored).method == method


def test_a_lead_within_one_standard_error_leaves_the_best_reference():
    scored = losses(equal_weight=level(1.1), median=level(1), ridge=level(0.95, swing=0.4))
    assert elect(scored).method == "median"


def test_significance_is_reported_and_not_required():
    scored = losses(equal_weight=level(1), ridge=level(0.88, swing=0.4))
    assert elect(scored).method == "ridge"
    assert 0.05 < significance(scored, "ridge") < 0.2


def test_a_lead_that_came_in_one_spell_counts_for_less_than_a_scattered_one():
    scattered = level(0.88, swing=0.4)
    assert elect(losses(equal_weight=level(1), ridge=scattered)).method == "ridge"
    assert elect(losses(equal_weight=level(1), ridge=np.sort(scattered))).method == "equal_weight"


@pytest.mark.parametrize("seed", range(20))
def test_adding_a_method_that_abstains_changes_no_verdict(seed):
    random = np.random.default_rng(seed)
    daily = {name: random.gamma(4, size=15) for name in ("equal_weight", "median", "ridge")}
    crowded = losses({"mute": 0}, **daily, mute=daily["equal_weight"])
    for incumbent in (None, "median", "ridge"):
        assert elect(crowded, incumbent) == elect(losses(**daily), incumbent)


@pytest.mark.parametrize(("rival", "method"), [(0.58, "damped"), (0.4, "ridge")])
def test_the_incumbent_stays_on_a_near_tie_only(rival, method):
    scored = losses(equal_weight=level(1), damped=level(0.6), ridge=level(rival, swing=0.3))
    assert elect(scored).method == "ridge"
    assert elect(scored, "damped").method == method


@pytest.mark.parametrize(
    ("own", "neighbour", "method"),
    [
        (level(0.97, swing=0.4), "hourly.temp_c.1-3h", "ridge"),
        (level(0.97, swing=0.4), "hourly.dew_point_c.1-3h", "equal_weight"),
        (level(1.25, swing=0.4), "hourly.temp_c.1-3h", "equal_weight"),
        (level(0.5, days=6), "hourly.temp_c.1-3h", None),
    ],
    ids=["in doubt", "another variable", "decisive", "too few days"],
)
def test_neighbouring_leads_settle_only_what_a_slice_leaves_in_doubt(own, neighbour, method):
    slices = {
        "hourly.temp_c.0-1h": losses(equal_weight=np.ones(len(own)), ridge=own),
        neighbour: losses(equal_weight=level(2), ridge=level(1)),
    }
    wider = with_neighbours("hourly.temp_c.0-1h", slices)
    assert elect(slices["hourly.temp_c.0-1h"], wider=wider).method == method


def test_the_incumbent_stays_where_nobody_qualifies():
    assert elect(losses(equal_weight=level(1, 3), ridge=level(2, 3)), "ridge").method == "ridge"


def test_a_pin_outranks_the_scores_unless_the_gate_has_barred_it():
    scored = losses(equal_weight=level(1), damped=level(1.2), ridge=level(0.5))
    assert elect(scored, pinned="damped").method == "damped"
    assert elect(scored, pinned="damped", barred=["damped"]).method == "ridge"
