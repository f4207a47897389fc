"""`gyre terrain`, `gyre.terrain` and the pipeline stage."""

import csv
import json
import shutil

import numpy as np
import pytest
import rasterio

import gyre as api
from gyre_resources.core.code import SOURCE_ROOT
from gyre_resources.core.project import STARTER

STATION, RIDGE = (650_686, 5_774_444), (650_200, 5_774_730)


@pytest.fixture
def folder(tmp_path):
    for path in (SOURCE_ROOT / STARTER / "sites").glob("demo_hills.*"):
        shutil.copyfile(path, tmp_path / f"hills{path.suffix}")
    (tmp_path / "points.csv").write_text("x,y\n{},{}\n{},{}\n".format(*STATION, *RIDGE))
    return tmp_path


@pytest.fixture
def terrain(gyre_here, folder):
    def run(*arguments, dem="hills.asc"):
        done = gyre_here("terrain", dem, *arguments, "--json", cwd=folder)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_the_maps_hold_what_is_printed_for_the_points(terrain, folder):
    answer = terrain("--points", "points.csv", "--out", "maps", "--plot", "wind.png")

    valley, ridge = np.reshape([row["speed_ratio"] for row in answer["points"]], (2, 36))
    assert valley[11] < 0.75 < 1.4 < ridge[11]  # across the ridges
    with rasterio.open(folder / "maps" / "speed_ratio.tif") as file:
        assert (file.crs.to_epsg(), file.descriptions[11]) == (32631, "from 110 degrees")
        assert next(file.sample([RIDGE])) == pytest.approx(ridge, abs=0.04)
    assert (folder / "wind.png").read_bytes().startswith(b"\x89PNG")


def test_the_three_doors_share_one_result(terrain, gyre_here, folder):
    (folder / "p.yaml").write_text(
        "stages:\n"
        "- {id: wind, uses: terrain, with: {dem: hills.asc, direction: 290, points: points.csv}}\n"
        "- {id: calm, uses: assert, with: {that: '${stages.wind.outputs.points.0.speed_ratio}<1'}}"
    )

    printed = terrain("--direction", 290, "--height", 10, "--points", "points.csv")
    called = api.terrain(
        folder / "hills.asc", direction=290, points=folder / "points.csv", project=folder
    )
    stages = json.loads(gyre_here("pipeline", "run", "p.yaml", "--json", cwd=folder).stdout)[
        "stages"
    ]

    assert (called.provenance["cache_hit"], stages["wind"]["status"]) == (True, "cached")
    assert printed["points"] == called.points == stages["wind"]["outputs"]["points"]
    assert stages["calm"]["status"] == "succeeded"
    sampled = called.sample([STATION, (0, 0)])["speed_ratio"][0]
    assert sampled == pytest.approx(
        [called.points[0]["speed_ratio"], np.nan], abs=1e-4, nan_ok=True
    )


def test_a_points_own_height_is_that_of_a_map_at_that_height(folder):
    def ratio(**options):
        found = api.terrain(folder / "hills.asc", direction=290, project=folder, **options)
        return found.points[0]["speed_ratio"]

    own = ratio(points=[{"x": RIDGE[0], "y": RIDGE[1], "height_m": 80}])

    assert 1 < own == ratio(points=np.array([RIDGE]), height=80) < ratio(points=[RIDGE])


def test_a_changed_projection_file_is_solved_again(terrain, folder):
    before = terrain("--direction", 0)
    (folder / "hills.prj").unlink()

    after = terrain("--direction", 0)

    assert (before["elevation"]["true_north_deg"], after["elevation"]["true_north_deg"]) == (
        pytest.approx((-1.74, 0), abs=0.01)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.tif"], "no such elevation model"),
        (["points.csv"], "cannot be read"),
        (["hills.asc", "--points", "missing.csv"], "no such file of points"),
        (["hills.asc", "--points", "far.csv"], "outside the map"),
        (["hills.asc", "--direction", "400"], "direction"),
        (["hills.asc", "--direction", "nan"], "direction"),
        (["hills.asc", "--height", "1", "--roughness", "0.8"], "within a roughness"),
    ],
)
def test_bad_input_is_refused(gyre_here, folder, arguments, message):
    (folder / "far.csv").write_text("x,y\n5.2,52.1\n")

    done = gyre_here("terrain", *arguments, cwd=folder)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_inspect_tells_how_a_model_is_read(gyre_here, shared_data):
    done = gyre_here("inspect", shared_data / "terrain" / "mackay_latlon.tif", "--json")

    answer = json.loads(done.stdout)
    assert (answer["crs"], answer["undeclared_zeros"]) == ("EPSG:4326", 413)
    assert answer["cell_m"] == pytest.approx(309, abs=1)


@pytest.mark.parametrize("dem", ["askervein_25m.asc", "askervein_10m.tif"])
def test_askervein_is_met_to_a_mean_error_of_0_13(terrain, folder, shared_data, dem):
    """The sources do not say which north their 210° is from, so both are tried."""
    data = shared_data / "terrain" / "askervein"
    masts = (data / "speedup_10m.csv").read_text()
    measured = [float(mast["speedup"]) for mast in csv.DictReader(masts.splitlines())]
    (folder / "masts.csv").write_text(f"{masts}\n,RS,74300,820980\n")

    answer = terrain("--direction", "210,205.5", "--points", "masts.csv", dem=data / dem)

    *speeds, reference = np.reshape([row["speed_ratio"] for row in answer["points"]], (41, 2))
    assert np.abs((speeds / reference - 1).T - measured).mean(axis=1).max() <= 0.13
    assert answer["elevation"]["true_north_deg"] == pytest.approx(4.5, abs=0.05)


def test_a_steep_butte_is_solved_with_a_warning(terrain, shared_data):
    dem = shared_data / "terrain" / "big_butte_small.tif"

    answer = terrain("--direction", 225, "--resolution-m", 62, dem=dem)

    with rasterio.open(answer["maps"]["speed_ratio"]) as file:
        ratio = file.read(1)
    with rasterio.open(answer["maps"]["ground_m"]) as file:
        assert ratio.flat[file.read(1).argmax()] > 2 > 1 > np.median(ratio) > 0.8
    assert answer["warnings"][0].startswith("steep ground")
