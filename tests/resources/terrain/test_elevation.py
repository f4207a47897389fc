"""Elevation models as they come: in degrees, in feet, with holes, or not at all."""

import numpy as np
import pytest
import rasterio
from rasterio import Affine

from gyre_kernels.core.errors import InputError
from gyre_kernels.terrain.wind import solve_wind
from gyre_resources.terrain import elevation, rasters
from gyre_resources.terrain.elevation import read_elevation
from gyre_resources.terrain.options import Point, Reading
from tests.resources.terrain.hills import LATITUDE, LOCAL, LONGITUDE, write, write_ridge

CREST = Point(name="crest", latitude=LATITUDE, longitude=LONGITUDE)
FLANK = Point(latitude=LATITUDE + 0.004, longitude=LONGITUDE + 0.006)
IN_FEET = LOCAL.replace("units=m", "units=ft")


def read(path, *points, **reading):
    return read_elevation(path, Reading(**reading), points)


def wind_over(path, **reading):
    found = read(path, CREST, FLANK, **reading)
    at = solve_wind(found.ground).maps(10, 0.03).at(*found.points_m)
    return np.array([at.blowing_from(direction) for direction in (225, 270, 315)])


def slope(low=100.0):
    return (low + 2 * np.add.outer(np.arange(20), np.arange(20))).astype("float32")


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    path = tmp_path_factory.mktemp("ridge") / "local.tif"
    return wind_over(write_ridge(path, LOCAL, Affine.scale(60, -60)))


@pytest.mark.parametrize(
    ("crs", "cells", "how", "reading"),
    [
        pytest.param("EPSG:4326", Affine.scale(1e-3, -6e-4), {}, {}, id="degrees"),
        pytest.param("EPSG:32634", Affine.scale(60, -60), {}, {}, id="grid north 9 degrees off"),
        pytest.param("EPSG:3413", Affine.scale(60, -60), {}, {}, id="grid north 56 degrees off"),
        pytest.param("EPSG:3857", Affine.scale(120, -120), {}, {}, id="metres twice too long"),
        pytest.param(LOCAL, Affine.scale(60, 60), {}, {}, id="bottom row first"),
        pytest.param(LOCAL, Affine.scale(50, -70), {}, {}, id="oblong cells"),
        pytest.param(LOCAL, Affine.rotation(20) @ Affine.scale(60, -60), {}, {}, id="rotated"),
        pytest.param("EPSG:32632", Affine.scale(60, -60), {"driver": "AAIGrid"}, {}, id="ascii"),
        pytest.param(
            IN_FEET, Affine.scale(200, -200), {"unit_m": 0.3048}, {"height_unit": "ft"}, id="feet"
        ),
        pytest.param(
            LOCAL, Affine.scale(20, -20), {"count": 183}, {"resolution_m": 60}, id="finer"
        ),
        pytest.param(LOCAL, Affine.scale(60, -60), {"count": 200}, {"radius_m": 1700}, id="larger"),
    ],
)
def test_the_same_ridge_gives_the_same_wind(tmp_path, expected, crs, cells, how, reading):
    found = wind_over(write_ridge(tmp_path / "ridge.dem", crs, cells, **how), **reading)

    assert found[:, 0] == pytest.approx(expected[:, 0], abs=0.012)
    assert found[:, 1] == pytest.approx(expected[:, 1], abs=0.4)


@pytest.mark.parametrize(
    ("value", "profile"), [(-1, {"nodata": -1}), (np.nan, {}), (-9999, {}), (-3.4e38, {}), (0, {})]
)
def test_holes_are_filled_and_reported(tmp_path, value, profile):
    heights = slope()
    heights[8:11, 8:12] = value

    found = read(write(tmp_path / "a.tif", heights, **profile), Point(x=500_500, y=4_999_525))

    assert found.ground.heights_m[::-1] == pytest.approx(slope(), abs=2)
    assert (found.summary["filled_cells"], found.summary["undeclared_zeros"]) == (
        12,
        12 * (value == 0),
    )
    assert found.warnings[0].startswith("12 ")
    assert found.warnings[1] == "point 1 is on ground that was filled in"


def test_the_sea_is_kept_beside_cliffs_and_a_hole_inland_is_not(tmp_path):
    heights = np.tile(np.arange(0, 200, 10, dtype="float32")[:, None], 20)
    heights[:, :3] = 0
    heights[15, 15] = 0

    found = read(write(tmp_path / "a.tif", heights))

    assert found.summary["undeclared_zeros"] == 1
    assert not found.ground.heights_m[:, :3].any()


def test_a_sea_level_keeps_zeros_and_covers_the_sea_bed(tmp_path):
    heights = slope()
    heights[:5], heights[10, 10] = -2000, 0
    path = write(tmp_path / "a.tif", heights)

    with pytest.raises(InputError, match="sea_level_m"):
        read(path)
    assert read(path, sea_level_m=0).ground.heights_m[::-1] == pytest.approx(heights.clip(0))


def test_the_files_scale_offset_and_unit_are_applied(tmp_path):
    path = write(tmp_path / "a.tif", (slope() * 10).astype("int16"))
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets, file.units = [0.1], [50], ["ft"]

    assert read(path).ground.heights_m[::-1] == pytest.approx((slope() + 50) * 0.3048)


def test_a_grid_without_a_coordinate_system_says_what_was_assumed(tmp_path):
    metres = write(tmp_path / "a.asc", slope(), crs=None, driver="AAIGrid")
    degrees = write(tmp_path / "b.asc", slope(), Affine(1e-3, 0, 11, 0, -1e-3, 60), None, "AAIGrid")

    assert "taken as metres" in read(metres).warnings[0]
    assert read(metres, resolution_m=100).ground.heights_m[-1, 0] == pytest.approx(102)
    assert read(degrees).ground.cell_m == pytest.approx(78.8, abs=0.2)
    assert read(metres, crs="EPSG:32632").warnings == []
    with pytest.raises(InputError, match="no coordinate system"):
        read(metres, CREST)


def test_steep_ground_and_the_edge_raise_warnings(tmp_path):
    found = read(
        write(tmp_path / "a.tif", 10 * slope()), Point(name="mast", x=500_010, y=4_999_500)
    )

    assert [warning[:34] for warning in found.warnings] == [
        "steep ground: 100% of the map has ",
        "the point 'mast' is on steep groun",
        "the point 'mast' is near the map's",
    ]


def test_a_large_model_is_averaged_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(elevation, "USUAL_CELLS", 100)

    found = read(write(tmp_path / "a.tif", slope()))

    assert found.ground.heights_m[::-1] == pytest.approx(slope()[::2, ::2] + 2)
    assert "averaged to 100 m" in found.warnings[0]


@pytest.mark.parametrize(
    ("how", "points", "reading", "message"),
    [
        ({}, [Point(x=499_990, y=4_999_500)], {}, "point 1 is outside the map"),
        ({}, [Point(name="far", latitude=-45, longitude=-171)], {}, "'far' is outside the map"),
        ({}, [], {"resolution_m": 0.1}, "too fine"),
        ({}, [], {"resolution_m": 1e-300}, "too fine"),
        ({}, [], {"resolution_m": 500}, "too small"),
        ({}, [], {"crs": "British"}, "not a coordinate system"),
        ({"crs": "EPSG:4326"}, [], {}, "claims to be in degrees"),
        ({"crs": IN_FEET}, [], {}, "height_unit"),
        ({"crs": "EPSG:4326", "grid": Affine(1, 0, 0, 0, -1, 50)}, [], {}, "km across"),
        ({"heights": np.full((9, 9), -9999.0)}, [], {}, "no heights"),
        ({"heights": slope(12_000)}, [], {}, "no land is"),
    ],
)
def test_what_cannot_be_solved_is_refused(tmp_path, how, points, reading, message):
    path = write(tmp_path / "a.tif", **{"heights": slope(), **how})

    with pytest.raises(InputError, match=message):
        read(path, *points, **reading)


def test_too_many_cells_are_refused_before_they_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(rasters, "MAX_CELLS_READ", 399)
    path = write(tmp_path / "a.tif", slope())

    with pytest.raises(InputError, match="too large"):
        read(path)
    assert read(path, Point(x=500_500, y=4_999_500), radius_m=250).summary["rows"] == 10


def test_only_whole_files_of_the_two_formats_are_read(tmp_path):
    whole = write(tmp_path / "whole.tif", slope())
    source = f"<SimpleSource><SourceFilename>{whole}</SourceFilename></SimpleSource>"
    contents = {
        "empty": b"",
        "cut": whole.read_bytes()[:900],
        "virtual": (
            '<VRTDataset rasterXSize="20" rasterYSize="20">'
            "<GeoTransform>0,9,0,0,0,-9</GeoTransform>"
            f'<VRTRasterBand dataType="Float32" band="1">{source}</VRTRasterBand></VRTDataset>'
        ).encode(),
    }
    for name, content in contents.items():
        (tmp_path / f"{name}.tif").write_bytes(content)
        with pytest.raises(InputError, match="cannot be read"):
            read(tmp_path / f"{name}.tif")


@pytest.mark.parametrize(
    ("written", "message"), [("", "80 values"), ("7 7", "82 values"), ("n/a", "line 7 has 'n/a'")]
)
def test_a_mistyped_ascii_grid_is_refused(tmp_path, written, message):
    text = "NCOLS 9\r\nNROWS 9\r\nXLLCENTER 0\r\nYLLCENTER 0\r\nCELLSIZE 10\r\n"
    text += "7,5 " * 9 + "\r\n{} " + "7,5\t" * 71
    (tmp_path / "good.asc").write_text(text.format("7,5"))
    (tmp_path / "bad.asc").write_text(text.format(written))

    assert (read(tmp_path / "good.asc").ground.heights_m == 7.5).all()
    with pytest.raises(InputError, match=message):
        read(tmp_path / "bad.asc")


def test_mackay_is_the_same_in_degrees_with_zeros_as_in_metres_with_gaps(shared_data):
    random = np.random.default_rng(0)
    places = random.uniform([43.82, -113.7], [43.99, -113.51], (200, 2))
    points = [Point(latitude=latitude, longitude=longitude) for latitude, longitude in places]

    degrees, metres = (
        read(shared_data / "terrain" / f"mackay_{name}.tif", *points)
        for name in ("latlon", "some_nodata")
    )

    assert (degrees.summary["undeclared_zeros"], metres.summary["filled_cells"]) == (413, 10)
    assert degrees.summary["lowest_m"] > 1700 < metres.summary["lowest_m"]
    assert (degrees.ground.north_deg, metres.ground.north_deg) == pytest.approx((0, 1.81), abs=0.02)
    ratios = [
        solve_wind(found.ground).maps(10, 0.03).at(*found.points_m).blowing_from(225)[0]
        for found in (degrees, metres)
    ]
    assert np.corrcoef(ratios)[0, 1] > 0.95
