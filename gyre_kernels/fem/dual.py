"""Forward differentiation of pointwise terms, which keeps only the derivatives that exist."""

from typing import Any

Variable = tuple[str, int]  # a field, and its value or one of its derivatives


class Dual:
    """A value with its partial derivatives, each by the name of a variable."""

    __slots__ = ("partials", "value")
    __array_ufunc__ = None  # so that array * dual comes here

    def __init__(self, value: Any, partials: dict[Variable, Any]) -> None:
        self.value, self.partials = value, partials

    def __add__(self, other: Any) -> "Dual":
        if not isinstance(other, Dual):
            return Dual(self.value + other, self.partials)
        return Dual(self.value + other.value, _sum(self.partials, other.partials))

    def __mul__(self, other: Any) -> "Dual":
        if not isinstance(other, Dual):
            return Dual(self.value * other, _scaled(self.partials, other))
        partials = _sum(_scaled(self.partials, other.value), _scaled(other.partials, self.value))
        return Dual(self.value * other.value, partials)

    def __neg__(self) -> "Dual":
        return self * -1.0

    def __sub__(self, other: Any) -> "Dual":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Dual":
        return (-self).__add__(other)

    __radd__ = __add__
    __rmul__ = __mul__


def _scaled(partials: dict[Variable, Any], factor: Any) -> dict[Variable, Any]:
    return {name: partial * factor for name, partial in partials.items()}


def _sum(left: dict[Variable, Any], right: dict[Variable, Any]) -> dict[Variable, Any]:
    return left | {name: left[name] + d if name in left else d for name, d in right.items()}
