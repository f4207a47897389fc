"""What the ground around a place does to the wind that providers forecast for the region."""

from dataclasses import dataclass

import numpy as np

from gyre_kernels.forecast.arrays import Array


@dataclass(frozen=True)
class Exposure:
    height_m: float
    directions_deg: tuple[float, ...]  # of the approaching wind
    speed_factors: tuple[float, ...]  # on the providers' speed: the terrain's, and the height's
    turnings_deg: tuple[float, ...]

    def wind(self, speed: Array, direction_deg: Array) -> tuple[Array, Array]:
        """The speed and the direction here. The direction is not wrapped to 360°."""
        factor, turning = (
            np.interp(direction_deg, self.directions_deg, table, period=360).astype(speed.dtype)
            for table in (self.speed_factors, self.turnings_deg)
        )
        return speed * factor, direction_deg + turning
