"""Steps that solve flow cases."""
