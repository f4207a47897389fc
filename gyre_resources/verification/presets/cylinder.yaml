description: A cylinder in a channel at Re 20 (DFG 2D-1; Schäfer and Turek, 1996).
mesh:
  channel_with_cylinder: {length: 2.2, height: 0.41, center: [0.2, 0.2], radius: radius}
degree: 10
parameters: {nu: 0.001, U: 0.3, radius: 0.05}
physics:
  viscosity: nu
boundaries:
  inlet: {velocity: ["4*U*y*(0.41 - y)/0.41**2", 0]}
  walls: no_slip
  cylinder: no_slip
  outlet: outflow
outputs:
  # Coefficients on the mean speed, 2U/3, and the diameter.
  cd: {force: cylinder, direction: [1, 0], scale: 1/((2*U/3)**2*radius)}
  cl: {force: cylinder, direction: [0, 1], scale: 1/((2*U/3)**2*radius)}
  p_front: {probe: p, at: [0.2 - radius, 0.2]}
  p_back: {probe: p, at: [0.2 + radius, 0.2]}
  dp: {expression: p_front - p_back}
