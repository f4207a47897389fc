description: The lid-driven cavity at Re 1000 (Botella and Peyret, 1998).
mesh:
  rectangle: {cells: 14, grading: 30}
  boundaries: {walls: [left, right, bottom]}
degree: 9
parameters: {Re: 1000}
physics:
  viscosity: 1/Re
boundaries:
  top: {velocity: [1, 0]}
  walls: no_slip
outputs:
  u_least: {probe: u, at: [0.5, 0.1717]}
  v_greatest: {probe: v, at: [0.1578, 0.5]}
  v_least: {probe: v, at: [0.9092, 0.5]}
lines:
  vertical: {start: [0.5, 0], end: [0.5, 1]}
  horizontal: {start: [0, 0.5], end: [1, 0.5]}
stream_function: true
