description: Air in a square cavity with a hot and a cold wall (de Vahl Davis, 1983).
mesh:
  rectangle: {cells: 10, grading: 8}
degree: 7
parameters: {Ra: 1e6, Pr: 0.71}
physics:
  viscosity: Pr
  heat: {diffusivity: 1, buoyancy: [0, Ra*Pr]}
boundaries:
  left: {velocity: no_slip, temperature: 1}
  right: {velocity: no_slip, temperature: 0}
  bottom: no_slip
  top: no_slip
outputs:
  nusselt: {heat_flux: left}
stream_function: true
