from datetime import time

import pytest

from gyre_kernels.core.errors import InputError
from gyre_kernels.forecast.catalogue import Slice
from gyre_resources.forecast.site import load_site

SITE = """\
latitude: 52.1
longitude: 5.2
timezone: Europe/Amsterdam
forecasts: [{service: demo}]
"""


@pytest.fixture
def site(tmp_path):
    def load(extra="", text=SITE):
        (tmp_path / "farm.yaml").write_text(text + extra)
        return load_site(tmp_path / "farm.yaml")

    return load


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("elevaton_m: 3", "elevation_m"),
        ("window_days: 2", "window_days"),
        ("events: {frost: {variable: temp, below: 0}}", "temp_c"),
        ("events: {frost: {variable: temp_c}}", "one threshold"),
        ("events: {frost: {variable: temp_c, below: .nan}}", "below"),
        ("events: {frost: {variable: temp_c, below: 0, between: [dusk, dawn]}}", "18:00"),
        ("schedule: {poll: '61 * * * *'}", "not a schedule"),
        ("pins: {temp_c: rigde}", "ridge"),
        ("pins: {hourly/temp_c/1h: ridge}", "cannot be pinned"),
        ("methods: {ridge: 'a.py:A'}", "cannot name a method"),
        ("methods: {mine: 'absent.py:A'}", "names no class"),
        ("observations: [{file: absent.parquet}]", "no file 'absent.parquet'"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(site, extra, said):
    with pytest.raises(InputError, match=said) as raised:
        site(extra)

    assert "farm.yaml:5" in str(raised.value)


@pytest.mark.parametrize(
    "written", ["[18:00, 9:00]", "['18:00', '09:00']", "[6 pm, 9am]", "[18, 9]"]
)
def test_times_of_day_are_read_as_people_write_them(site, written):
    events = site(f"events: {{frost: {{variable: temp_c, below: 0, between: {written}}}}}").events

    assert events["frost"].between == (time(18), time(9))


@pytest.mark.parametrize(
    ("extra", "same"),
    [
        ("units: us", True),
        ("schedule: {poll: '9 * * * *'}", True),
        ("events: {gale: {variable: wind_gust_ms, above: 17}}", True),
        ("window_days: 30", False),
        ("pins: {temp_c: ridge}", False),
        ("observations: [{service: demo}]", False),
    ],
)
def test_only_what_shapes_a_forecast_changes_the_context(site, extra, same):
    assert (site(extra).context() == site().context()) is same


def test_the_narrowest_pin_holds(site):
    pinned = site(
        "pins: {temp_c: median, hourly/temp_c: ridge, hourly/temp_c/0-1h: anchored}"
    ).pinned

    assert pinned(Slice("hourly", "temp_c", "0-1h")) == "anchored"
    assert pinned(Slice("hourly", "temp_c", "1-3h")) == "ridge"
    assert pinned(Slice("daily", "temp_c", "D1")) == "median"
    assert pinned(Slice("daily", "pop", "D1")) is None
