description: A wind-driven gyre held back by bottom drag (Stommel, 1948), in units of its basin.
mesh:
  rectangle: {cells: [8, 2], grading: [8, 1]}
  boundaries: {coast: [left, right, bottom, top]}
degree: 11
parameters: {epsilon: 0.05}
physics:
  viscosity: 0
  inertia: false
  coriolis: y
  drag: epsilon
  force: [-cos(pi*y), 0]
boundaries:
  coast: slip
outputs:
  western_current: {probe: v, at: [0, 0.5]}
stream_function: true
