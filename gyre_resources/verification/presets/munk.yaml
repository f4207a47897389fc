description: A wind-driven gyre held back by viscosity (Munk, 1950), in units of its basin.
mesh:
  rectangle: {cells: [8, 2], grading: [6, 1]}
degree: 11
parameters: {delta: 0.05}
physics:
  viscosity: delta**3
  inertia: false
  coriolis: y
  force: [-cos(pi*y), 0]
boundaries:
  left: no_slip
  right: no_slip
  bottom: slip
  top: slip
outputs:
  western_current: {probe: v, at: [0.0578857804, 0.5]}
stream_function: true
