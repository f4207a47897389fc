"""Meshes as people have them."""

import numpy as np
import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.fem.inspection import describe_mesh
from gyre_resources.fem.mesh_files import read_mesh, read_points
from gyre_resources.fem.scripts import script_sources
from tests.flow_cases import CHANNEL_GEO, CIRCLE, DFG_DRAG, DFG_LIFT, dfg, solved, write_mesh

CHANNEL_AREA = 2.2 * 0.41 - np.pi * 0.05**2

# The area (of the true shape, where cells are curved), its tolerance, and each boundary's sides.
PUBLISHED = {
    "pyfr_inc-cylinder": (688 - np.pi / 4, 1e-7, {"wall": 28, "inlet": 52, "outlet": 19}),
    "pyfr_couette-flow": (
        *(2, 1e-12),
        {"periodic_0_r": 4, "periodic_0_l": 4, "bcwalllower": 8, "bcwallupper": 8},
    ),
    "skfem_annulus": (0.7352671, 1e-7, {"exter": 15, "inter": 7}),
    "skfem_mixedtriquad": (0.38644408, 1e-7, {"boundary": 22}),
    "skfem_quadratic_tri": (np.pi / 4, 2e-5, {"1": 23}),
    "skfem_cylinder_stokes": (
        *(48.450471, 1e-7),
        {"left": 14, "bottom": 5, "right": 10, "top": 7, "ball": 11},
    ),
    "petsc_square_bin_physnames": (
        *(1, 1e-12),
        dict.fromkeys(["bottom", "rightside", "top", "leftside"], 10),
    ),
    "petsc_square_quad": (0.1, 1e-12, {"bottom": 49, "rightside": 4, "top": 49, "leftside": 4}),
    "petsc_gmsh-qua-8node": (1, 1e-12, {"Neumann": 2}),
    "thetis_mesh_cylinder_coarse": (
        1.322596e8,
        1e-7,
        {"1": 11, "2": 20, "3": 39, "4": 39, "5": 14},
    ),
    "thetis_meander": (35.566392, 1e-7, {"1": 8, "2": 8, "3": 712}),
    "mfem_periodic-annulus-sector": (np.pi / 2, 1e-6, {"1": 3, "2": 5, "3": 2, "4": 2}),
}


def described(path):
    mesh = describe_mesh(read_mesh(path), {})
    return mesh["area"], {name: part["sides"] for name, part in mesh["boundaries"].items()}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_meshes_have_their_area_and_boundaries(shared_data, name):
    area, tolerance, sides = PUBLISHED[name]

    assert described(shared_data / "meshes" / f"{name}.msh") == (
        pytest.approx(area, rel=tolerance),
        sides,
    )


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_meshes_carry_a_stagnation_flow_exactly(shared_data, name):
    """u = x, v = -y lies in the space of every cell, curved or not."""
    path = shared_data / "meshes" / f"{name}.msh"
    case = {
        "mesh": {"file": str(path), "boundaries": {"edge": "true"}},
        "degree": 3,
        "physics": {"viscosity": 1, "inertia": False},
        "boundaries": {"edge": {"velocity": ["x", "-y"]}},
    }

    flow = solved(case).flow

    x, y = flow.coordinates
    assert np.hypot(flow.fields["u"] - x, flow.fields["v"] + y).max() < 1e-7 * np.ptp(x)


@pytest.mark.parametrize("options", [{}, {"RecombineAll": 1}], ids=["triangles", "quads"])
def test_cylinder_benchmark_from_a_gmsh_file_is_right_to_1e_8(tmp_path, options):
    mesh = write_mesh(tmp_path / "channel.msh", **options)

    found = solved(dfg({"file": str(mesh), "curves": {"cylinder": CIRCLE}}, degree=9)).outputs

    assert found == pytest.approx({"cd": DFG_DRAG, "cl": DFG_LIFT}, rel=1e-8)


@pytest.mark.parametrize("binary", [0, 1], ids=["ascii", "binary"])
@pytest.mark.parametrize(
    "options",
    [
        {"MshFileVersion": 2.2},
        {"MshFileVersion": 4.1},
        {"MshFileVersion": 4.1, "SaveAll": 1},
        {"MshFileVersion": 4.1, "SaveParametric": 1},
    ],
    ids=str,
)
def test_every_way_of_saving_gives_the_same_mesh(tmp_path, options, binary):
    area, sides = described(write_mesh(tmp_path / "plain.msh"))

    found = described(write_mesh(tmp_path / "other.msh", Binary=binary, **options))

    assert found == (pytest.approx(area, rel=1e-13), sides)


def test_save_all_in_the_old_format_drops_the_groups_and_the_message_says_so(tmp_path):
    mesh = write_mesh(tmp_path / "all.msh", MshFileVersion=2.2, SaveAll=1)

    with pytest.raises(InputError, match=r"'inlet'(.|\n)*SaveAll(.|\n)*4\.1"):
        solved(dfg({"file": str(mesh)}))

    names = {"inlet": "x == 0", "outlet": "x == 2.2", "walls": ["curve_1", "curve_3"]}
    named = solved(dfg({"file": str(mesh), "boundaries": names | {"cylinder": "rest"}}))
    plain = solved(dfg({"file": str(write_mesh(tmp_path / "plain.msh"))}))
    assert named.outputs == pytest.approx(plain.outputs, rel=1e-7)


@pytest.mark.parametrize("quads", [0, 1])
@pytest.mark.parametrize("hollow", [0, 1])
@pytest.mark.parametrize(("order", "tolerance"), [(2, 1e-6), (3, 1e-6), (4, 1e-9), (5, 1e-9)])
def test_high_order_cells_follow_the_curve(tmp_path, order, tolerance, hollow, quads):
    options = {"ElementOrder": order, "SecondOrderIncomplete": hollow, "RecombineAll": quads}

    area, _ = described(write_mesh(tmp_path / "curved.msh", **options))

    assert area == pytest.approx(CHANNEL_AREA, rel=tolerance)


def test_clockwise_cells_and_numbered_boundaries_change_nothing(tmp_path):
    plain = dfg({"file": str(write_mesh(tmp_path / "a.msh", ElementOrder=2))})
    script = CHANNEL_GEO + "ReverseMesh Surface{1};\n"
    turned = dfg({"file": str(write_mesh(tmp_path / "b.msh", script, ElementOrder=2))})
    turned["boundaries"][13] = turned["boundaries"].pop("walls")
    turned["outputs"]["cd"]["force"] = 14

    assert solved(turned).outputs == pytest.approx(solved(plain).outputs, rel=1e-7)


def test_a_gmsh_script_is_meshed_and_its_errors_are_passed_on(tmp_path):
    (tmp_path / "shape.geo").write_text(CHANNEL_GEO)
    (script := tmp_path / "main.geo").write_text('Include "shape.geo";\n')
    assert described(script) == described(write_mesh(tmp_path / "plain.msh", Binary=1))

    script.write_text("Point(1) = {0, 0")
    with pytest.raises(InputError, match=r"main\.geo: Gmsh failed.*syntax"):
        read_mesh(script)


@pytest.mark.parametrize(
    ("text", "names", "complete"),
    [
        ('Include "a.geo"; // Merge "no.msh";', ["a.geo", "b.step"], True),
        ('Include StrCat("a", ".geo");', [], False),
        ('h = GetEnv("H");', [], False),
    ],
)
def test_a_script_names_what_it_reads_or_admits_that_it_cannot(tmp_path, text, names, complete):
    (tmp_path / "a.geo").write_text('Merge "b.step"; Include "main.geo";')
    (tmp_path / "main.geo").write_text(text)

    assert script_sources(tmp_path / "main.geo") == ([tmp_path / n for n in names], complete)


def four_squares(middle="1 1 0"):
    nodes = [middle if k == 4 else f"{k % 3} {k // 3} 0" for k in range(9)]
    cells = [f"{n} 3 2 1 1 {k} {k + 1} {k + 4} {k + 3}" for n, k in enumerate([1, 2, 4, 5], 1)]
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", "9"]
    lines += [*(f"{n} {node}" for n, node in enumerate(nodes, 1)), "$EndNodes"]
    return "\n".join([*lines, "$Elements", "4", *cells, "$EndElements", ""])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (four_squares("1.9 1.9 0"), r"cell at \(1.725, 1.725\) is inverted"),
        (four_squares("5 1 0"), r"cell at \(1.5, 0.5\) is inverted and overlaps"),
        (four_squares("1 1 0.5"), "not flat"),
        (four_squares("1 nan 0"), "not numbers"),
        (four_squares()[:-30], r"cut short inside \$Elements"),
        (four_squares().replace("9 8\n", "9 77\n"), "node 77"),
        (four_squares().replace("\n4 3 2", "\n4 4 2"), "3D"),
        (four_squares().replace("5 1 1 0\n", ""), r"\$Nodes section"),
        ("solid part\n", "not a Gmsh mesh"),
        ("", "not a Gmsh mesh"),
    ],
)
def test_a_bad_mesh_is_refused_with_the_cause(tmp_path, text, message):
    (path := tmp_path / "bad.msh").write_text(text)

    with pytest.raises(InputError, match=message):
        described(path)


def test_no_damage_to_a_mesh_crashes_the_reader(tmp_path):
    rng, path, refused = np.random.default_rng(0), tmp_path / "damaged.msh", 0
    for version, binary in [(2.2, 0), (2.2, 1), (4.1, 0), (4.1, 1)]:
        whole = write_mesh(path, MshFileVersion=version, Binary=binary).read_bytes()
        for at in rng.integers(len(whole), size=25):
            path.write_bytes(whole[:at] + whole[at + 7 :])
            try:
                described(path)
            except InputError:
                refused += 1
    assert refused > 60


@pytest.mark.parametrize(
    "text",
    [
        "NACA 0012 AIRFOIL\n1 0\n0.5 0.06\n0 0\n0.5 -0.06\n1 0\n",
        "\ufeffx,y\r\n1,0\r\n0.5,0.06\r\n\r\n0,0\r\n0.5,-0.06\r\n1,0\r\n,\r\n",
        "x;y\n1;0\n0,5;0,06\n0;0\n0,5;-0,06\n1;0\n",
        "1\t0\t0\n.5\t6E-2\t0\n0\t0\t0\n.5\t-.06\t0\n1\t0\t0\n",
        "name,Y/c,X/c\na,0,1\nb,0.06,0.5\nc,0,0\nd,-0.06,0.5\ne,0,1\n",
        "Lednicer's order\n3. 3.\n\n0 0\n0.5 0.06\n1 0\n\n0 0\n0.5 -0.06\n1 0\n",
    ],
)
def test_points_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "points.dat").write_text(text, encoding="utf-8", newline="")

    assert read_points(path).tolist() == [[1, 0.5, 0, 0.5, 1], [0, 0.06, 0, -0.06, 0]]


def test_a_damaged_first_point_is_not_taken_for_a_title(tmp_path):
    (path := tmp_path / "points.csv").write_text("x,y\nn/a,0\n0.5,0.06\n0,0\n0.5,-0.06\n1,0\n")

    with pytest.raises(InputError, match=r"points.csv:2"):
        read_points(path)
