"""Election, the live gate and the content of releases."""
