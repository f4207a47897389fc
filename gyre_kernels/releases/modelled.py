"""Wind at a site's named points. No station stands there, so no release vouches for it."""

from collections.abc import Mapping

import polars as pl

from gyre_kernels.forecast.exposure import Exposure
from gyre_kernels.releases.records import Json

LABEL = "modelled, not scored"


def modelled_wind(exposures: Mapping[str, Json], rows: pl.DataFrame) -> Json:
    """From the sources' plain mean: what was learnt of the station holds only there."""
    hourly = rows.filter(product="hourly").select("variable", "valid_at", "equal_weight")
    speeds, directions = (
        hourly.filter(variable=name) for name in ("wind_speed_ms", "wind_dir_deg")
    )
    both = speeds.join(directions, on="valid_at", suffix="_deg").sort("valid_at")
    times = both["valid_at"].dt.strftime("%Y-%m-%dT%H:%M:%SZ").to_list()
    approaching = both["equal_weight"].to_numpy(), both["equal_weight_deg"].to_numpy()

    def at(exposure: Exposure) -> Json:
        speed, direction = (values.astype(float).round(2) for values in exposure.wind(*approaching))
        hours = [
            {"valid_at": time, "wind_speed_ms": ms, "wind_dir_deg": round(degrees) % 360}
            for time, ms, degrees in zip(times, speed.tolist(), direction.tolist(), strict=True)
        ]
        return {"label": LABEL, "height_m": exposure.height_m, "hourly": hours}

    return {name: at(Exposure(**table)) for name, table in exposures.items()}
