"""Cells as people write them, read as numbers. Odd spellings are read once each, not once a row."""

import re

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.units import Dimension, Unit, find_unit

COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
WORDS: dict[Dimension | None, dict[str, float]] = {
    "wind": {"calm": 0.0},
    "rain": {"t": 0.0, "trace": 0.0},
    "direction": {
        **{point.lower(): 22.5 * n for n, point in enumerate(COMPASS)},
        **{point.lower().replace("e", "o"): 22.5 * n for n, point in enumerate(COMPASS)},
        **{point: 90.0 * n for n, point in enumerate(["north", "east", "south", "west"])},
    },
}
NUMBER = re.compile(r"([-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?)(.*)", re.IGNORECASE)
SUSPECT = "s"  # NOAA's mark on a value that it doubts


class CellError(InputError):
    def __init__(self, problem: str, remedy: str, row: int) -> None:
        super().__init__(problem, remedy)
        self.row = row

    def at(self, lines: pl.Series) -> InputError:
        """The same, placed at its row's line."""
        return InputError(self.problem, self.remedy, str(lines[self.row]))


def first_row(flags: pl.Series) -> int:
    return int(flags.arg_true()[0])


def read_numbers(cells: pl.Series, dimension: Dimension | None) -> tuple[pl.Series, Unit | None]:
    """The values, and the unit if the cells name one. Text without a digit means "missing"."""
    values = cells.cast(pl.Float64, strict=False)
    numbers, units = {}, set[Unit]()
    odd = cells.filter(values.is_null()).drop_nulls().cast(pl.String).unique()
    has_points = odd.str.contains(r",\d{3}\.").any()  # then no comma is a decimal one
    for text in odd:
        try:
            numbers[text], unit = _number(text.replace(",", "") if has_points else text, dimension)
        except ValueError:
            row = first_row(cells == text)
            problem = f"'{text[:40]}' under '{cells.name}' is not a number"
            raise CellError(problem, "Correct it, or leave the cell empty.", row) from None
        units.update(filter(None, [unit]))
    if len(units) > 1:
        raise InputError(f"'{cells.name}' mixes units", "Keep each unit in a file of its own.")
    if any(number is not None for number in numbers.values()):
        spelt = cells.replace_strict(numbers, default=None, return_dtype=pl.Float64)
        values = values.fill_null(spelt)
    if dimension == "pressure":  # 1,013 and 1.013 can only be a thousand and thirteen
        values = values.zip_with(~values.is_between(1, 1.1).fill_null(False), 1000 * values)
    return values.fill_nan(None), next(iter(units), None)


def _number(text: str, dimension: Dimension | None) -> tuple[float | None, Unit | None]:
    text = re.sub(r"""[\s'’"=]""", "", text).replace("−", "-")
    if not any(character.isdigit() for character in text) or text.startswith("#"):
        return WORDS.get(dimension, {}).get(text.lower()), None
    if not (match := NUMBER.fullmatch(text)):
        raise ValueError(text)
    digits, rest = match.groups()
    unit = find_unit(dimension, rest) if rest and dimension else None
    if rest.strip("°\ufffd") not in ("", SUSPECT) and not unit:
        raise ValueError(text)
    if "," in digits and "." in digits:  # the first of them groups thousands
        digits = digits.replace(min(",.", key=digits.index), "")
    return float(digits.replace(",", ".")), unit
