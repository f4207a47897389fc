"""Whatever happens, in whatever order, the ledger does what a list and a dict would."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gyre_resources.releases.audit import audit
from tests.releases import DAY, HOUR, NOW, START, Station

PRODUCTS = ("hourly", "daily")
# These are as good as the yardstick on real weather, so that the live gate has no part to play.
WINNERS = st.sampled_from(["median", "source:north", "bias_corrected"])


@dataclass
class Event:
    release_id: str
    code: str
    choices: dict  # product -> (method, evaluation id)
    visible_at: datetime


class Site(RuleBasedStateMachine):
    def __init__(self, station, set_code):
        super().__init__()
        self.station, self.set_code, self.now, self.files = station, set_code, NOW, count()
        self.events, self.answers = [], {}
        self.change_code("first")

    @initialize(winner=WINNERS)
    def begin(self, winner):
        self.promote({"hourly": ("completed", winner)})

    @rule(code=st.sampled_from(["first", "second"]))
    def change_code(self, code):
        self.set_code(code)
        self.code = code

    @rule(hours=st.integers(-20, 20))
    def jump(self, hours):
        self.now = NOW + hours * HOUR

    @rule(hours_late=st.sampled_from([0, 30]), temp_c=st.integers(0, 15))
    def receive(self, hours_late, temp_c):
        self.station.observe(next(self.files), self.now - hours_late * HOUR, self.now, temp_c)

    @rule(
        backtests=st.dictionaries(
            st.sampled_from(PRODUCTS),
            st.tuples(
                st.sampled_from(["completed"] * 3 + ["failed", "pending", "synthetic"]), WINNERS
            ),
            min_size=1,
        )
    )
    def promote(self, backtests):
        last = self.events[-1] if self.events else Event("", "", {}, START)
        held = last.choices if last.code == self.code else {}
        choices, runs = dict(held), []
        for product, (status, winner) in backtests.items():
            changes = {"kind": status} if status == "synthetic" else {"status": status}
            runs.append(self.station.backtest(winner, self.now, product, **changes))
            if status == "completed" and held.get(product, [None])[0] != winner:
                choices[product] = winner, runs[-1].id
        done = self.station.promote(self.now, *runs)

        statuses = {status for status, _ in backtests.values()}
        assert bool(done.error) == ("failed" in statuses)
        if choices == held:
            assert done.outcome == ("unchanged" if "completed" in statuses else "pending")
            return
        same = {event.release_id for event in self.events if event.choices == choices}
        assert done.outcome == ("reapproved" if same else "approved")
        assert same == {done.release_id} & {event.release_id for event in self.events}
        self.events.append(
            Event(done.release_id, self.code, choices, max(self.now, last.visible_at))
        )

    @rule(hours_ago=st.sampled_from([0, 0, 1, 9]))
    def serve(self, hours_ago):
        issued_at = self.now - hours_ago * HOUR
        document = self.station.serve(self.now, issued_at if hours_ago else None)
        if issued_at in self.answers:
            assert document == self.answers[issued_at]
            return
        self.answers[issued_at] = document
        seen = [e for e in self.events if not hours_ago or e.visible_at <= issued_at]
        event = seen[-1] if seen and seen[-1].code == self.code else None
        assert document["release_ids"] == ([event.release_id] if event else [])
        assert document["status"] == ("ready" if event else "degraded")
        for product in PRODUCTS:
            method, _ = (event.choices if event else {}).get(product, ("equal_weight", None))
            # A fitted method abstains, for equal weight, at leads that it has not yet met.
            allowed = {method, "equal_weight"} if method == "bias_corrected" else {method}
            assert {period["methods"]["temp_c"] for period in document[product]} <= allowed

    @precondition(lambda self: self.answers)
    @rule(data=st.data())
    def ask_again(self, data):
        issued_at = data.draw(st.sampled_from(sorted(self.answers)))
        assert self.station.serve(max(self.now, issued_at), issued_at) == self.answers[issued_at]

    @rule(days_ahead=st.sampled_from([0, 45]))
    def prune(self, days_ahead):
        done = self.station.prune(self.now + days_ahead * DAY)
        protected = self.events[-1:] if days_ahead else self.events
        assert done["status"] == "pruned"
        assert not {run for e in protected for _, run in e.choices.values()} & {*done["deleted"]}

    @invariant()
    def the_history_is_the_models(self):
        history = [(a.release.id, a.visible_at) for a in self.station.ledger.snapshot().history()]
        assert history[::-1] == [(event.release_id, event.visible_at) for event in self.events]

    def teardown(self):
        assert audit(self.station.var, "yard") == []


def test_a_served_answer_never_changes_and_only_approved_live_evidence_serves(
    tmp_path_factory, code
):
    run_state_machine_as_test(
        lambda: Site(Station.create(tmp_path_factory.mktemp("model"), days=4), code),
        settings=settings(
            max_examples=20,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
