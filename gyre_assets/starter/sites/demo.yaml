# Generated weather: three flawed providers, and a station in a valley that they all miss.
# It needs no network, and all that it serves is labelled as generated.
latitude: 52.1
longitude: 5.2
elevation_m: 20
timezone: Europe/Amsterdam
forecasts:
  - {service: demo}
observations:
  - {service: demo}
events:
  frost: {variable: temp_c, below: 0, between: ["18:00", "09:00"]}
terrain:
  elevation: demo_hills.asc   # generated too: two ridges, with the station between them
  points:
    turbine: {latitude: 52.1027, longitude: 5.1929, height_m: 60}
