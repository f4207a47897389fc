import os
import subprocess

import pytest

from gyre_kernels.core.errors import InputError
from gyre_kernels.pipelines.shell_text import splice_command

VALUES = ["word", "", "two  words", "it's", 'a "b"', "$HOME", "$(echo no)", "`echo no`", "a;b", "*"]


def printed(command, value):
    text, variables = splice_command(command, lambda path: value)
    done = subprocess.run(["/bin/sh", "-ec", text], env=os.environ | variables, capture_output=True)
    return done.stdout.decode()


@pytest.mark.parametrize(
    "command",
    [
        "printf '[%s]' ${params.x}",
        "printf '[%s]' \"${params.x}\"",
        "printf '[%s]' '${params.x}'",
        "printf '%s' \"$(printf '[%s]' ${params.x})\"",
        "# it's a comment\nprintf '[%s]' ${params.x}",
        "tr -d '\\n' <<END\n[${params.x}]\nEND\n",
        "cat >/dev/null <<'END'\nit's\nEND\nprintf '[%s]' ${params.x}",
    ],
)
def test_a_value_stays_one_argument_wherever_it_stands(command):
    assert [printed(command, value) for value in VALUES] == [f"[{value}]" for value in VALUES]


def test_a_number_does_not_fuse_with_a_redirection():
    assert printed("echo ${params.x}>/dev/stdout", 2) == "2\n"


def test_the_shells_own_variables_and_doubled_dollars_are_left_alone():
    assert printed("a=1; echo ${a} '$${params.x}'", "unused") == "1 ${params.x}\n"


def test_a_place_that_cannot_take_a_value_is_refused():
    with pytest.raises(InputError, match="here-document"):
        printed("cat <<'END'\n${params.x}\nEND\n", "two words")
