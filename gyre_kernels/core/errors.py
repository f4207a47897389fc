"""The failures that users see. Anything else that escapes is a bug, and shows its traceback."""


class GyreError(Exception):
    """What went wrong, where, and what to do about it."""

    exit_code = 1

    def __init__(self, problem: str, remedy: str = "", place: str = "") -> None:
        super().__init__(problem, remedy, place)
        self.problem, self.remedy, self.place = problem, remedy, place

    def __str__(self) -> str:
        located = f"{self.place}: {self.problem}" if self.place else self.problem
        return f"{located}\n{self.remedy}" if self.remedy else located


class InputError(GyreError):
    """A file or an option is wrong, and running again will not help until it is changed."""

    exit_code = 2


class RunError(GyreError):
    """The input was sound, but the work or its gate failed."""
