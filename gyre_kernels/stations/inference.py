"""The unit of a column that states none, where its values leave only one possible."""

import polars as pl

from gyre_kernels.stations.readings import dew_point_c, to_metric
from gyre_kernels.stations.units import QUANTITIES, UNITS, Dimension, Unit

USUAL = {"temperature": 2, "wind": 4, "pressure": 5}  # how many of UNITS are in everyday use
MPH = UNITS["wind"][2]


def infer_unit(
    dimension: Dimension, written: pl.DataFrame, whole_mph: bool
) -> tuple[Unit, str] | None:
    """The unit and the reason for it. `written` has a column for each quantity in the file."""
    columns = [c for c in written if QUANTITIES[c.name].dimension == dimension]
    values = pl.concat(columns).drop_nulls()
    if dimension in ("wind", "rain") and not values.is_between(0, 200, "right").any():
        return UNITS[dimension][0], "it is always zero"
    usual = UNITS[dimension][: USUAL.get(dimension, 2)]
    match dimension:
        case "temperature" | "pressure":
            fits = [unit for unit in usual if all(_is_possible(c, unit) for c in columns)]
            reason = "no other unit gives possible values"
            if len(fits) > 1 and {"temp_c", "dew_point_c", "humidity_pct"} <= set(written.columns):
                fits = _matching_dew_point(written, fits)
                reason = "only then do temperature, humidity and dew point agree"
        case "wind" if whole_mph:
            fits = [unit for unit in usual if _is_stepped(values, MPH.scale / unit.scale)]
            reason = "it moves in steps of 1 mph"
        case "rain" if whole_mph:
            fits, reason = _by_bucket(values), "that is the size of a gauge's tip"
        case _:
            return None
    return (fits[0], reason) if len(fits) == 1 else None


def _is_possible(column: pl.Series, unit: Unit) -> bool:
    return to_metric(column, unit).count() >= 0.8 * column.count()


def _matching_dew_point(written: pl.DataFrame, units: list[Unit]) -> list[Unit]:
    def misfit(unit: Unit) -> float:
        temp, dew = (pl.lit(to_metric(written[name], unit)) for name in ("temp_c", "dew_point_c"))
        error = (dew_point_c(temp, pl.col("humidity_pct")) - dew).abs() / unit.scale
        return float(written.select(error.mean()).item() or 0)

    misfits = {unit: misfit(unit) for unit in units}
    return [unit for unit in units if misfits[unit] <= 2 * min(misfits.values()) + 0.05]


def _is_stepped(values: pl.Series, step: float) -> bool:
    return bool(((values - (values / step).round() * step).abs() <= 0.06).all())


def _by_bucket(amounts: pl.Series) -> list[Unit]:
    """A tip is 0.01 in, or 0.1 mm at the least, and most wet intervals hold a single one."""
    millimetres, inches = UNITS["rain"][:2]
    wet = amounts.filter(amounts > 0)
    return [inches] if (wet < 0.1).any() else [millimetres] if len(wet) >= 5 else []
