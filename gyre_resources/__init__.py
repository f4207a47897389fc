"""Everything that touches the outside: files, processes, devices and clocks."""
