import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.terrain.points import read_points


def read(tmp_path, content):
    path = tmp_path / "points.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_points(path)


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1200.5,-3\n",
        "\ufeffX , Y\r\n1200.5 , -3\r\n\r\n,\r\n",
        "Masts at the farm\n\ny;x;\n-3;1200,5;\n",
        "sep=;\nx (m);y (m)\n1.200,5;−3\n",
        'Easting_m,Northing_m,notes\n"1,200.5",-3,"gate,\nnorth"\n',
        "# x\ty\n# surveyed in May\n1 200.5\t-3",
        "x,y\n[m],[m]\n1200.5,-3\n",
        "x   y\n1.2005e3   -3\n",
    ],
)
def test_files_as_people_save_them_give_the_same_point(tmp_path, content):
    assert [(point.x, point.y) for point in read(tmp_path, content)] == [(1200.5, -3)]


@pytest.mark.parametrize("content", ["x;y\n74.300;8,5\n", "x;y\n74,300;8.5\n"])
def test_a_files_decimals_show_what_marks_its_thousands(tmp_path, content):
    assert [(point.x, point.y) for point in read(tmp_path, content)] == [(74300, 8.5)]


def test_names_and_latitudes_are_read(tmp_path):
    (point,) = read(tmp_path, "Name,Lat,Lon\n#1 mast,57.2,-7.4\n")

    assert (point.name, point.latitude, point.longitude, point.x) == ("#1 mast", 57.2, -7.4, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,2\n3,4\n", "no columns x and y"),
        ("x,y\n", "0 points"),
        ("x,y,x\n1,2,3\n", "same name"),
        ("x,y\n1,2\n3\n", r"csv:3: y is missing"),
        ("x,y\n1,north\n", r"csv:2: y is 'north'"),
        ("x,y\n1,5,2,5\n", "more values"),
        ("x;y\n75,387;2\n", "decimals or thousands"),
        ("x,y\n1,nan\n", "not on the earth"),
        ("lat,lon\n100,0\n", "not on the earth"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
