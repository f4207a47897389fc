"""From a mesh as drawn, or a shape's dimensions, to a Mesh that is analytic in the parameters."""
