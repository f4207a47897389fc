"""How much memory a job may still take."""

import os
import re
import resource
from contextlib import suppress
from pathlib import Path

from gyre_kernels.fem.arrays import Namespace

CGROUPS = Path("/sys/fs/cgroup")


def free_bytes(xp: Namespace) -> int:
    """On the namespace's device: the least of what the machine, a container and ulimit allow."""
    if hasattr(xp, "cuda"):
        return int(xp.cuda.Device().mem_info[0] + xp.get_default_memory_pool().free_bytes())
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(address_space)
    limits += [1024 * int(kb) for kb in _find(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo"))]
    files = [CGROUPS / "memory.max", CGROUPS / "memory" / "memory.limit_in_bytes"]
    for group in map(Path, _find(r"(?m)^0::/(.+)", Path("/proc/self/cgroup"))):
        files += [CGROUPS / level / "memory.max" for level in (group, *group.parents)]
    return min(limits + [int(limit) for file in files for limit in _find(r"\d+", file)])


def _find(pattern: str, path: Path) -> list[str]:
    with suppress(OSError):
        return re.findall(pattern, path.read_text())
    return []
