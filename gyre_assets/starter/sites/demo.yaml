# Generated weather: three flawed providers, and a station in a hollow that they all miss.
# It needs no network, and all that it serves is labelled as generated.
latitude: 52.1
longitude: 5.2
elevation_m: 12
timezone: Europe/Amsterdam
forecasts:
  - {service: demo}
observations:
  - {service: demo}
events:
  frost: {variable: temp_c, below: 0, between: ["18:00", "09:00"]}
