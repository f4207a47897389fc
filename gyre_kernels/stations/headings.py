"""Which layout a line of headings belongs to, and which column holds what."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.layouts import EVERYDAY, LAYOUTS, Layout
from gyre_kernels.stations.units import QUANTITIES, Dimension, Unit, find_unit, plain

Heading = str | int  # its text, or its place counted from 1
Chosen = Mapping[str, Heading | Sequence[Heading] | None]  # a user's own mapping


class Column(NamedTuple):
    place: int
    unit: Unit | None  # if its heading states one


class Headings:
    def __init__(self, written: Sequence[str]) -> None:
        self.written = [heading.strip() for heading in written]
        self._plain = [plain(heading) for heading in self.written]
        self._stems = {plain(re.split(r"[(\[]", heading)[0]) for heading in self.written}

    def place(self, name: str) -> int | None:
        return self._plain.index(plain(name)) if name and plain(name) in self._plain else None

    def layout(self, chosen: Chosen, stacked: bool = False) -> Layout | None:
        """None unless this is a line of headings, with a time and something measured."""
        named = [value for value in chosen.values() if isinstance(value, str)]
        if named and all(self.place(name) is None for name in named):
            return None
        for layout in LAYOUTS:
            marks = set(map(plain, filter(None, layout.marks.split(","))))
            fits = marks <= self._stems and (layout.stacked or not stacked)
            if fits and (chosen.get("time") or self.time(layout, {})):
                names = layout.columns.items()
                known = (self._matches(n, QUANTITIES[q].dimension) for q, n in names)
                if any(known) or (named and set(chosen) - {"time"}) or len(chosen) > 1:
                    return layout
        return None

    def time(self, layout: Layout, chosen: Chosen) -> list[int]:
        if given := chosen.get("time"):
            return [self._chosen(h) for h in ([given] if isinstance(given, str | int) else given)]
        for choice in layout.time.split("|"):
            places = [self.place(name) for name in choice.split("+")]
            if None not in places:
                return [place for place in places if place is not None]
        return []

    def columns(self, layout: Layout, chosen: Chosen) -> dict[str, Column]:
        found: dict[str, Column] = {}
        for name, (dimension, *_) in QUANTITIES.items():
            if name in chosen:
                if isinstance(given := chosen[name], str | int):
                    place = self._chosen(given)
                    found[name] = Column(place, _unit_at_the_end(self.written[place], dimension))
            elif matches := self._matches(layout.columns.get(name, ""), dimension):
                if len(matches) > 1 and layout.columns is EVERYDAY and not _one_sensor(matches):
                    places = " and ".join(str(match.place + 1) for match in matches)
                    problem = f"columns {places} are both '{self.written[matches[0].place]}'"
                    remedy = f"Give the outdoor one's number: `columns: {{{name}: NUMBER}}`."
                    raise InputError(problem, remedy)
                found[name] = matches[0]
        taken = [found[name].place for name in found if name in chosen]
        found = {n: c for n, c in found.items() if n in chosen or c.place not in taken}
        if "wind_dir_deg" in found and found["wind_dir_deg"] == found.get("wind_speed_ms"):
            del found["wind_dir_deg"]
        if "rain_counter_mm" in found and "precip_mm" not in chosen:
            found.pop("precip_mm", None)  # beside a counter, "rain" is often a rate
        return found

    def _matches(self, names: str, dimension: Dimension) -> list[Column]:
        """The columns that go by the best of the names."""
        for choice in filter(None, names.split("|")):
            name, _, fixed = choice.partition("=")
            stem, matches = plain(name), []
            for place, heading in enumerate(self._plain):
                rest = heading.removeprefix(stem)
                unit = find_unit(dimension, rest or fixed) if rest or fixed else None
                if heading.startswith(stem) and (unit or not rest):
                    matches.append(Column(place, unit))
            if matches:
                return sorted(matches, key=lambda match: match.unit is None)
        return []

    def _chosen(self, heading: Heading) -> int:
        place = heading - 1 if isinstance(heading, int) else self.place(heading)
        if place is None or not 0 <= place < len(self.written):
            remedy = f"Its columns are: {', '.join(self.written[:40])}."
            raise InputError(f"there is no column '{heading}'", remedy)
        return place


def _one_sensor(matches: Sequence[Column]) -> bool:
    """The same name with another unit is the same reading again."""
    return len({match.unit for match in matches}) == len(matches)


def _unit_at_the_end(heading: str, dimension: Dimension) -> Unit | None:
    bracketed = re.findall(r"[(\[]([^)\]]*)", heading)
    last = bracketed[-1] if bracketed else re.split(r"[\s_]", heading)[-1]
    return find_unit(dimension, last) if plain(last) else None
