"""All that touches the outside: files, processes, devices and the network."""

import time

# A source file changed after this moment may differ from the module that is in memory.
IMPORTED_AT_NS = time.time_ns()
