"""From the starter's elevation model to its served forecast."""

import json
import math
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl
import pytest

from gyre_assets.engine.graph import Graph
from gyre_kernels.core.errors import InputError
from gyre_kernels.terrain import verification
from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER, Project
from gyre_resources.core.steps import Clock
from gyre_resources.engine.executor import run_steps, silent
from gyre_resources.engine.plots import plot_png
from gyre_resources.engine.store import Store
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.evaluate import evaluate
from gyre_resources.forecast.evaluations import scores_path
from gyre_resources.forecast.fitted import plan_for
from gyre_resources.forecast.site import load_site
from gyre_resources.forecast.terrain import exposures
from gyre_resources.releases.serving import serve

CLOCK = Clock(datetime(2026, 3, 20, 9, tzinfo=UTC), overridden=True)
SPEED = "wind_speed_ms"


class Demo:
    def __init__(self, root):
        shutil.copytree(SOURCE_ROOT / STARTER / "sites", root / "sites")
        self.project, self.var = Project(root, root / "var"), root / "var"
        self.path = root / "sites" / "demo.yaml"

    @property
    def site(self):
        return load_site(self.path)

    def edit(self, old, new, name="demo.yaml"):
        path = self.path.with_name(name)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))

    def steps(self, last):
        return Graph.of_project(self.project).select([f"sites/demo/{last}"]).steps

    def run(self, last, force=False):
        results = run_steps([*self.steps(last).values()], self.project, clock=CLOCK, force=force)
        return {name.rpartition("/")[2]: result for name, result in results.items()}

    def errors(self, variables=(SPEED,)):
        """Each method's total error in the hourly speed, at leads of 12 to 24 hours."""
        site = self.site
        plan = plan_for(site, "hourly", self.var, variables)
        archive = load_archive(site, CLOCK.now, self.var)
        evaluation = evaluate(site, archive, plan, CLOCK, self.var, silent, for_promotion=False)
        scores = pl.read_parquet(scores_path(self.var, "demo", evaluation))
        scores = scores.filter(variable=SPEED, bucket="12-24h")
        return dict(scores.group_by("method").agg(pl.sum("absolute_error")).rows())


@pytest.fixture
def demo(tmp_path):
    return Demo(tmp_path)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    demo = Demo(tmp_path_factory.mktemp("demo"))
    return demo, demo.run("forecast"), serve(demo.site, demo.var, CLOCK)


def break_the_solver(monkeypatch):
    verify = verification.verify
    monkeypatch.setattr(verification, "verify", lambda: replace(verify(), rate=1.0))


def methods_of(document, variable):
    return {hour["methods"][variable] for hour in document["hourly"]}


def test_the_lineage_runs_from_the_elevation_model_to_the_forecast(served):
    demo, results, document = served

    assert {"elevation", "terrain_verify", "terrain", "dataset", "release"} <= results.keys()
    assert results["dataset"].outcome.outputs["terrain"] == results["terrain"].data_version
    assert results["terrain"].outcome.checks["admitted"].passed
    assert "terrain" in methods_of(document, SPEED) - methods_of(document, "temp_c")
    (release,) = document["release_ids"]
    stored = "".join(path.read_text() for path in demo.var.rglob(f"*{release}*.json"))
    assert f"terrain:{demo.site.surroundings.digest()}" in stored


def test_each_terrain_asset_has_a_plot(served):
    demo, results, _ = served

    for step in demo.steps("terrain").values():
        assert plot_png(step, results[step.kind], Store(demo.var), pytest.fail)


def test_named_points_get_the_blend_carried_to_their_place_and_height(served, gyre_here):
    demo, results, document = served
    ratios = [row["speed_ratio"] for row in results["terrain"].outcome.outputs["points"][36:]]
    log_law = math.log(60 / 0.03) / math.log(10 / 0.03)

    turbine = document["modelled_wind"]["turbine"]

    assert (turbine["label"], turbine["height_m"]) == ("modelled, not scored", 60)
    factors = exposures(demo.site, demo.var)[1]["turbine"].speed_factors
    assert factors == pytest.approx([log_law * ratio for ratio in ratios], abs=1e-4)
    pairs = list(zip(turbine["hourly"], document["hourly"], strict=True))
    assert all(there["valid_at"] == here["valid_at"] for there, here in pairs)
    assert all(there[SPEED] > here["values"][SPEED] for there, here in pairs[3:48])
    text = gyre_here("predict", "demo", cwd=demo.project.root, env={"GYRE_NOW": CLOCK.now})
    assert "turbine, 60 m above the ground (modelled, not scored)" in text.stdout


def test_the_method_wins_only_with_the_right_ground(served, demo):
    right = served[0].errors()
    grid = demo.path.with_name("demo_hills.asc")
    lines = grid.read_text().splitlines()
    turned = zip(*(line.split() for line in lines[5:]), strict=True)
    grid.write_text("\n".join([*lines[:5], *map(" ".join, turned)]))

    wrong = demo.errors()

    assert right["terrain"] < right["bias_corrected"] < wrong["terrain"]
    assert right["ridge"] < wrong["ridge"]
    assert served[0].errors(None)["terrain"] == pytest.approx(right["terrain"], rel=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("\n8 ", "\n9 ", "demo_hills.asc"),
        ("500000", "500100", "demo_hills.prj"),
        ("terrain:\n", "terrain:\n  sensor_height_m: 2\n", "demo.yaml"),
    ],
)
def test_other_ground_is_another_context(demo, old, new, name):
    before = demo.site.context()

    demo.edit(old, new, name)

    assert demo.site.context().fingerprint != before.fingerprint


def test_an_unverified_solver_is_left_out_and_the_forecast_goes_on(served, tmp_path, monkeypatch):
    demo = Demo(tmp_path)
    shutil.copytree(served[0].var, demo.var)
    break_the_solver(monkeypatch)

    results = demo.run("terrain", force=True)
    later = replace(CLOCK, now=CLOCK.now.replace(hour=10))
    document = serve(demo.site, demo.var, later)

    assert not results["terrain_verify"].outcome.checks["verified"].passed
    assert not results["terrain"].outcome.checks["admitted"].passed
    assert (document["status"], document["modelled_wind"]) == ("ready", {})
    assert "terrain" not in json.dumps(document["hourly"])
    assert "terrain" not in demo.errors()


def test_a_station_outside_the_map_is_an_error(demo):
    demo.edit("latitude: 52.1\n", "latitude: 52.2\n")

    with pytest.raises(InputError, match="'station' is outside the map"):
        demo.run("dataset")
    with pytest.raises(InputError, match="'station' is outside the map"):
        serve(demo.site, demo.var, CLOCK)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("demo_hills.asc", "alps.tif", r"terrain.elevation: there is no such file"),
        ("turbine:", "station:", "the site's own point"),
        ("latitude: 52.1027, ", "", "no clear position"),
        ("terrain:\n", "terrain:\n  roughness_m: 2\n  sensor_height_m: 2\n", "within a roughness"),
    ],
)
def test_a_wrong_section_is_refused_with_its_place(demo, old, new, message):
    demo.edit(old, new)

    with pytest.raises(InputError, match=message):
        load_site(demo.path)
