description: A square cavity whose lid slides to the right.
mesh:
  rectangle: {x: [0, 1], y: [0, 1]}
degree: 6
parameters: {Re: 400}
physics:
  viscosity: 1/Re
boundaries:
  top: {velocity: [1, 0]}
  left: no_slip
  right: no_slip
  bottom: no_slip
outputs:
  u_middle: {probe: u, at: [0.5, 0.5]}
  floor_drag: {force: bottom, direction: [1, 0]}
lines:
  vertical: {start: [0.5, 0], end: [0.5, 1], points: 65}
stream_function: true
