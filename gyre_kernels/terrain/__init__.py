"""Wind over terrain: potential flow on high-order cells, corrected for shear near the ground."""
