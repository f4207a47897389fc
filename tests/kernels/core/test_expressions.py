import math
import subprocess
import sys

import numpy as np
import pytest

from gyre_kernels.core.errors import InputError
from gyre_kernels.core.expressions import parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2*x^2 + 1", 19),
        ("-x^2", -9),
        ("2^-1", 0.5),
        ("1e-3*x", 0.003),
        ("x − 1", 2),
        ("7 % x", 1),
        ("min(x, 5, 4) + max(x, 1) + abs(-x)", 9),
        ("where(x > 5, 1/(x - 3), 2)", 2),
        ("1 if 2 < x <= 3 else 0", 1),
        ("x > 1 and not x > 4", True),
        ("x > 4 or false", False),
        ("(x > 1) + (x > 2)", 2),
        ("atan2(x, -x)", 3 * math.pi / 4),
        ("sin(radians(30))*lambda", 1),
        ("'a^b' == 'a^b'", True),
        ("1 +\n x", 4),
    ],
)
def test_numbers_and_arrays_give_what_the_arithmetic_says(text, value):
    expression = parse(text)

    assert expression({"x": 3.0, "lambda": 2.0}) == pytest.approx(value)
    assert np.allclose(expression({"x": np.full(2, 3.0), "lambda": 2.0}), value)


@pytest.mark.parametrize(
    "text",
    [
        "abs(a - 1)^3",
        "(-a)^2",
        "max(a, 0.1)*min(a, 2)",
        "atan2(a, -2*a^2)",
        "hypot(a, 2) % 1",
        "where(a < 1, asin(a), 0)",
        "2^a/log(a) + tanh(a)*sign(a)",
    ],
)
@pytest.mark.parametrize("a", [0.4, np.array([0.4, 0.7])])
def test_a_complex_step_gives_the_derivative(text, a):
    f = parse(text)

    slope = f({"a": a + 1e-30j}).imag / 1e-30

    assert slope == pytest.approx((f({"a": a + 1e-6}) - f({"a": a - 1e-6})) / 2e-6, rel=1e-7)


@pytest.mark.parametrize(
    "text",
    [
        "x.real",
        "[1][0]",
        "open('f')",
        "(lambda: 1)()",
        "2x",
        "0,5",
        "1j",
        "",
        "sin(1, 2)",
        "x & 1",
        "+".join("1" * 300),
        "1" * 20000,
        "(" * 3000,
    ],
)
def test_anything_but_arithmetic_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"case\.yaml:3"):
        parse(text, "case.yaml:3")


@pytest.mark.parametrize("text", ["1/0", "(-1)^0.5", "9^9^9^9", "log(0)", "1e999", "'a'*9"])
def test_a_value_that_does_not_exist_is_an_input_error(text):
    with pytest.raises(InputError):
        parse(text)({})


def test_an_undefined_point_of_a_field_is_named():
    with pytest.raises(InputError, match="x = 2, y = 5"):
        parse("y/(x - 2)")({"x": np.array([1.0, 2.0]), "y": np.array([4.0, 5.0])})


def test_a_misspelt_name_gets_the_nearest_one():
    expression = parse("Nu*pi")

    assert expression.names == {"Nu", "pi"}
    with pytest.raises(InputError, match="Did you mean 'nu'"):
        expression({"nu": 1.0})


def test_scalars_need_no_numpy():
    code = f"import sys, {parse.__module__} as m; m.parse('exp(1) > 2')({{}}); print(*sys.modules)"

    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert "numpy" not in loaded.stdout.split()
