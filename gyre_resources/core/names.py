"""Help for a name that was mistyped."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_NAMES_LISTED = 20


def suggest(name: str, valid: Iterable[str]) -> str:
    """A remedy that gives the nearest valid name or, if none is near, lists them."""
    names = {candidate.lower(): candidate for candidate in valid}
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    if not names:
        return "There are none to choose from."
    more = ", …" if len(names) > MOST_NAMES_LISTED else "."
    return "Choose from: " + ", ".join(list(names.values())[:MOST_NAMES_LISTED]) + more
