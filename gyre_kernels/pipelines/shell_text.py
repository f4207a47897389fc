"""Values in a shell command: each stays one argument, wherever its reference stands.

Anything but a plain word travels in an environment variable, which a shell expands and does not
parse. So quoting decides only whether the value comes out intact, never whether it can run.
"""

import re
from typing import Literal

from gyre_kernels.core.errors import InputError
from gyre_kernels.pipelines.references import Lookup, as_text, substitute

Quoting = Literal["bare", "double", "single", "literal"]

_PLAIN_WORD = re.compile(r"[A-Za-z0-9_./+-]+")
_EXPANSIONS = {"bare": '"${%s}"', "double": "${%s}", "single": "'\"${%s}\"'"}
_TOKENS = {
    "bare": re.compile(
        r"""\\.|["'()`\n]|(?<!\S)\#[^\n]*|<<-?[ \t]*(?P<quote>["'\\]?)(?P<end>\w+)["']?""", re.S
    ),
    "double": re.compile(r'\\.|["`]|\$\(', re.S),
    "single": re.compile("'"),
}
_OPENS: dict[str, tuple[Quoting, str]] = {
    '"': ("double", '"'),
    "'": ("single", "'"),
    "`": ("bare", "`"),
    "(": ("bare", ")"),
    "$(": ("bare", ")"),
}


def splice_command(command: str, lookup: Lookup) -> tuple[str, dict[str, str]]:
    """The command with its references replaced, and the variables that it then needs."""
    variables: dict[str, str] = {}

    def expansion(match: re.Match[str]) -> str:
        text = as_text(lookup(match["path"]))
        before, after = command[: match.start()], command[match.end() :]
        would_fuse = after.startswith(("<", ">")) or re.search(r"\$\w+\Z", before)  # 2>f, $ab
        if _PLAIN_WORD.fullmatch(text) and not would_fuse:
            return text
        if (quoting := _quoting_after(before)) == "literal":
            problem = f"{match[0]} cannot be filled in within a quoted here-document"
            raise InputError(problem, "Pass it under `env`, or leave the delimiter unquoted.")
        name = f"GYRE_VALUE_{len(variables) + 1}"
        variables[name] = text
        return _EXPANSIONS[quoting] % name

    return substitute(command, expansion), variables


def _quoting_after(script: str) -> Quoting:
    nesting: list[tuple[Quoting, str]] = [("bare", "")]
    position, here_document = 0, None
    while token := _TOKENS[nesting[-1][0]].search(script, position):
        position = token.end()
        if token[0] == nesting[-1][1]:
            nesting.pop()
        elif token[0] in _OPENS:
            nesting.append(_OPENS[token[0]])
        elif token[0].startswith("<<"):
            here_document = token
        elif token[0] == "\n" and here_document:
            end = re.compile(rf"^\t*{here_document['end']}(?=\n)", re.M).search(script, position)
            if end is None:
                return "literal" if here_document["quote"] else "double"
            position, here_document = end.end(), None
    return nesting[-1][0]
