"""The table of layouts: how each maker and archive names its columns, and in which units.

A heading matches a name if the two differ only in case, punctuation and a unit at the end. Names
are listed, best first, and never searched for, so an indoor sensor cannot be taken by mistake.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from gyre_kernels.stations.units import Dimension

# UTC; the site's time without daylight saving; the site's time; or whatever the user says.
Clock = Literal["utc", "standard", "local", "unknown"]


@dataclass(frozen=True)
class Layout:
    name: str
    marks: str  # headings that tell it from others: all of those between commas
    time: str  # choices between bars, each of one heading or of several joined by +
    clock: Clock
    columns: Mapping[str, str]  # by quantity: choices between bars, each as NAME or NAME=UNIT
    units: Mapping[Dimension, str] = field(default_factory=dict)  # where headings state none
    station: str = ""  # the heading that tells stations apart
    airport: bool = False  # rain adds up between routine reports; gusts are given only when gusty
    stacked: bool = False  # headings take two lines
    whole_mph: bool = False  # wind is logged in whole mph and rain in tips, whatever is shown


EVERYDAY = {
    "temp_c": "Outdoor Temperature|Outdoor Temp|Outside Temperature|Outside Temp|Temp Out"
    "|Temperature Outdoor|Temperatur Aussen|Aussentemperatur|Außentemperatur|Out Temp"
    "|Air Temperature|Air Temp|Temperature|Temperatur|Temp",
    "dew_point_c": "Outdoor Dew Point|Dew Point|Dew Point Temp|Dew Point Temperature|Taupunkt",
    "humidity_pct": "Outdoor Humidity|Outside Humidity|Luftfeuchtigkeit Aussen|Out Humi"
    "|Out Humidity|Relative Humidity|Rel Hum|Humidity|Luftfeuchtigkeit|Luftfeuchte|Hum|RH",
    "wind_speed_ms": "Wind Speed|Avg Wind Speed|Average Wind Speed|Wind Spd|Wind Avg|Avg Wind|Speed"
    "|Windgeschwindigkeit|Wind",
    "wind_gust_ms": "Wind Gust|Gust Speed|Wind Gust Speed|Wind Speed Gust|Gust|Böe|Windböe",
    "wind_dir_deg": "Wind Dir|Wind Direction|Windrichtung|Windir|Direction|Wind",
    "pressure_sea_hpa": "Pressure Sea|Sea Level Pressure|Relative Pressure|Rel Pressure|Rel Press"
    "|Rel Luftdruck|Barometer|MSLP|Pressure|Luftdruck",
    "pressure_station_hpa": "Pressure Station|Station Pressure|Absolute Pressure|Abs Pressure"
    "|Abs Press|Abs Luftdruck|Stn Press",
    "altimeter_hpa": "Altimeter",
    "precip_mm": "Precip|Precipitation|Precip Amount|Rain|Rainfall|Niederschlag|Regen",
    # The counter that resets least often loses least.
    "rain_counter_mm": "Rain Counter|Total Rain|Yearly Rain|Regen/Jahre|Regen/Jahr|Rain of Yearly"
    "|Monthly Rain|Regen/Monat|Rain of Monthly|Weekly Rain|Regen/Wochen|Daily Rain|Regen/Tag"
    "|Rain of Daily|Precip Accum|Event Rain|Regen Event",
}
ANY_TIME = (
    "Date UTC|Time UTC|Date Time UTC|Timestamp UTC|Date+Time UTC|Date Time|Timestamp|Observed At"
    "|Date+Time|Datum+Zeit|Datum+Uhrzeit|Date+Hour|Year+Month+Day+Hour+Minute|Year+Month+Day+Hour"
    "|Time|Zeit|Date|Datum|Simple Date|Local Time"
)
WEEWX_UNITS: dict[int, dict[Dimension, str]] = {
    1: {"temperature": "F", "wind": "mph", "pressure": "inHg", "rain": "in"},
    16: {"temperature": "C", "wind": "km/h", "pressure": "hPa", "rain": "cm"},
    17: {"temperature": "C", "wind": "m/s", "pressure": "hPa", "rain": "mm"},
}
IMPERIAL, METRIC = WEEWX_UNITS[1], WEEWX_UNITS[17]

LCD = Layout(
    "NOAA Local Climatological Data",
    marks="DATE,HourlyDryBulbTemperature",
    time="DATE",
    clock="standard",
    columns={
        "temp_c": "HourlyDryBulbTemperature",
        "dew_point_c": "HourlyDewPointTemperature",
        "humidity_pct": "HourlyRelativeHumidity",
        "wind_speed_ms": "HourlyWindSpeed",
        "wind_gust_ms": "HourlyWindGustSpeed",
        "wind_dir_deg": "HourlyWindDirection",
        "pressure_sea_hpa": "HourlySeaLevelPressure",
        "altimeter_hpa": "HourlyAltimeterSetting",
        "precip_mm": "HourlyPrecipitation",
    },
    station="STATION",
    airport=True,
)
IEM = Layout(
    "Iowa Environmental Mesonet",
    marks="station,valid",
    time="valid",
    clock="utc",
    columns={
        "temp_c": "tmpc=C|tmpf=F",
        "dew_point_c": "dwpc=C|dwpf=F",
        "humidity_pct": "relh",
        "wind_speed_ms": "sknt=kn|sped=mph",
        "wind_gust_ms": "gust=kn|gust_mph=mph",
        "wind_dir_deg": "drct",
        "pressure_sea_hpa": "mslp=hPa",
        "altimeter_hpa": "alti=inHg",
        "precip_mm": "p01m=mm|p01i=in",
    },
    station="station",
    airport=True,
)
KNMI = Layout(
    "KNMI hourly",
    marks="STN,YYYYMMDD",
    time="YYYYMMDD+HH|YYYYMMDD+H",
    clock="utc",
    columns={
        "temp_c": "T",
        "dew_point_c": "TD",
        "humidity_pct": "U",
        "wind_speed_ms": "FF|FH",
        "wind_gust_ms": "FX",
        "wind_dir_deg": "DD",
        "pressure_sea_hpa": "P",
        "precip_mm": "RH",
    },
    units={"temperature": "0.1 C", "wind": "0.1 m/s", "pressure": "0.1 hPa", "rain": "0.1 mm"},
    station="STN",
)
WEEWX = Layout(
    "WeeWX",
    marks="dateTime,usUnits",
    time="dateTime",
    clock="local",
    columns={
        "temp_c": "outTemp",
        "dew_point_c": "dewpoint",
        "humidity_pct": "outHumidity",
        "wind_speed_ms": "windSpeed",
        "wind_gust_ms": "windGust",
        "wind_dir_deg": "windDir",
        "pressure_sea_hpa": "barometer",
        "pressure_station_hpa": "pressure",
        "precip_mm": "rain",
    },
)
PLAIN = Layout("plain table", marks="", time=ANY_TIME, clock="unknown", columns=EVERYDAY)

# The first that fits is taken.
LAYOUTS = (
    LCD,
    IEM,
    KNMI,
    WEEWX,
    Layout(
        "DWD climate archive",
        marks="STATIONS_ID,MESS_DATUM",
        time="MESS_DATUM",
        clock="utc",
        columns={
            "temp_c": "TT_TU|TT_10|TT",
            "dew_point_c": "TD|TD_10",
            "humidity_pct": "RF_TU|RF_10",
            "wind_speed_ms": "F|FF|FF_10",
            "wind_gust_ms": "FX_911|FX_10",
            "wind_dir_deg": "D|DD|DD_10",
            "pressure_sea_hpa": "P",
            "pressure_station_hpa": "P0|PP_10",
            "precip_mm": "R1|RWS_10",
        },
        units=METRIC,
        station="STATIONS_ID",
    ),
    Layout(
        "DWD point report",
        marks="surface observations,Parameter description",
        time="surface observations+Parameter description",
        clock="utc",
        columns={
            "temp_c": "dry_bulb_temperature_at_2_meter_above_ground",
            "dew_point_c": "dew_point_temperature_at_2_meter_above_ground",
            "humidity_pct": "relative_humidity",
            "wind_speed_ms": "mean_wind_speed_during_last_10_min_at_10_meters_above_ground",
            "wind_gust_ms": "maximum_wind_speed_last_hour",
            "wind_dir_deg": "mean_wind_direction_during_last_10_min_at_10_meters_above_ground",
            "pressure_sea_hpa": "pressure_reduced_to_mean_sea_level",
            "precip_mm": "precipitation_amount_last_hour",
        },
    ),
    Layout(
        "Environment Canada",
        marks="Temp Flag,Year,Month,Day",
        time="Year+Month+Day+Time (LST)|Year+Month+Day+Time (UTC)|Year+Month+Day+Time",
        clock="standard",
        columns=EVERYDAY,
        station="Climate ID",
    ),
    Layout(
        "Davis WeatherLink",
        marks="Date,Time,Temp Out",
        time="Date+Time",
        clock="local",
        columns={
            "temp_c": "Temp Out",
            "dew_point_c": "Dew Pt|Dew",
            "humidity_pct": "Out Hum",
            "wind_speed_ms": "Wind Speed",
            "wind_gust_ms": "Hi Speed",
            "wind_dir_deg": "Wind Dir|Dir",
            "pressure_sea_hpa": "Bar",
            "precip_mm": "Rain",
        },
        stacked=True,
        whole_mph=True,
    ),
    Layout(
        "Weather Underground airport", "DateUTC,Events", "DateUTC", "utc", EVERYDAY, airport=True
    ),
    Layout("Weather Underground station", "Date,Time,UV", "Date+Time", "local", EVERYDAY),
    Layout("Ambient Weather", "Simple Date", "Date|Simple Date", "local", EVERYDAY),
    Layout("Ecowitt", "Time,Wind Direction,Outdoor Temperature", ANY_TIME, "local", EVERYDAY),
    Layout("Ecowitt", "Zeit,Temperatur Aussen", "Zeit", "local", EVERYDAY),
    Layout("ambientweather2sqlite", "ts", "ts", "utc", EVERYDAY),
    PLAIN,
)
