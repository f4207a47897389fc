description: A made-up exact solution in which every term of the equations takes part.
mesh:
  rectangle: {cells: 4, grading: 1}
  boundaries: {edge: [left, right, bottom, top]}
degree: 6
parameters:
  nu: 0.5
  kappa: 0.4
  r: 0.7
  b: 1.5
  # The exact solution, and its derivatives.
  A: 2*x + 1
  B: 3*y + 1
  f: 1 + 2*y
  u: 3*sin(A)*cos(B)
  v: -2*cos(A)*sin(B)
  p: sin(x + 2*y)
  T: cos(2*x - y)
  u_x: 6*cos(A)*cos(B)
  u_y: -9*sin(A)*sin(B)
  v_x: 4*sin(A)*sin(B)
  v_y: -u_x
physics:
  viscosity: nu
  coriolis: f
  drag: r
  force:
    - u*u_x + v*u_y - f*v + r*u + 13*nu*u + cos(x + 2*y) - b*T/2
    - u*v_x + v*v_y + f*u + r*v + 13*nu*v + 2*cos(x + 2*y) - b*T
  heat:
    diffusivity: kappa
    buoyancy: [b/2, b]
    source: (v - 2*u)*sin(2*x - y) + 5*kappa*T
boundaries:
  edge: {velocity: [u, v], temperature: T}
outputs:
  mean_u: {mean: u}
  mean_T: {mean: T}
