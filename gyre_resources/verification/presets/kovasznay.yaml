description: The exact flow behind a grid, at Re 40 (Kovasznay, 1948).
mesh:
  rectangle: {x: [-0.5, 1], y: [-0.5, 1.5], cells: [3, 4], grading: 1}
  boundaries: {edge: [left, right, bottom, top]}
degree: 8
parameters:
  Re: 40
  lambda: Re/2 - sqrt(Re**2/4 + 4*pi**2)
  u: 1 - exp(lambda*x)*cos(2*pi*y)
  v: lambda/(2*pi)*exp(lambda*x)*sin(2*pi*y)
  p: (1 - exp(2*lambda*x))/2
physics:
  viscosity: 1/Re
boundaries:
  edge: {velocity: [u, v]}
outputs:
  mean_p_left: {mean: p, over: left}
  mean_p_right: {mean: p, over: right}
  rise: {expression: mean_p_right - mean_p_left}
stream_function: true
