description: Flow over a backward-facing step at Re 800 (Gartling, 1990).
mesh:
  step: {height: 0.5, inlet_height: 0.5, inlet_length: 0, length: 30}
degree: 6
parameters: {Re: 800}
physics:
  viscosity: 1/Re
boundaries:
  inlet: {velocity: ["24*y*(0.5 - y)", 0]}
  walls: no_slip
  outlet: outflow
outputs:
  flow_rate: {flow_rate: outlet}
  u_7: {probe: u, at: [7, 0]}
lines:
  x = 7: {start: [7, -0.5], end: [7, 0.5]}
  x = 15: {start: [15, -0.5], end: [15, 0.5]}
stream_function: true
