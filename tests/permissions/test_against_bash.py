"""Where the parser claims to know what a line runs, bash must agree. No program is on the PATH, so none runs."""

import random
import shutil
import subprocess

import pytest

from axtui.permissions.shell import parse

BASH = shutil.which("bash")
PIECES = [
    *["a", "b", "c ", " d", " e ", " "] * 6,
    *("\n", ";", "&&", "||", "|", " > ", ">", " 2>", "2>&1", "<<<", "\\", "\\\n", "\\ ", "'", '"', "'x y'", '"x y"'),
    *(
        "#",
        " #",
        "=",
        "v=",
        "$",
        "$v",
        "`",
        "`f`",
        "$(f)",
        "(",
        ")",
        "{ ",
        "; }",
        "{",
        "}",
        ",",
        "!",
        "! ",
        "\t",
        "é",
        "-",
    ),
    *("<<E\n", "<<'E'\n", "<<-E ", "\nE\n", "\nE", "[ ", " ]", "${v:-", "1"),
]
RECORD = """command_not_found_handle() { local IFS=$'\\1'; printf '%s\\2' "$*" >> "$LOG"; return $RESULT; }\n"""


def disagreement(line, folder, log):
    """None if the parser makes no claim."""
    script = parse(line, folder)
    if script.opaque or not script.commands:
        return None
    for result in "01":
        log.write_text("")
        variables = {"PATH": str(folder), "LOG": str(log), "RESULT": result}
        subprocess.run([BASH, "-c", RECORD + line], cwd=folder, env=variables, input=b"", capture_output=True)
        for ran in (record.split("\1") for record in log.read_text().split("\2")[:-1]):
            if not any(agrees(command.words, ran) for command in script.commands):
                return f"ran {ran}"
    written = [each.target for each in script.redirections if each.writes]
    for made in list(folder.iterdir()):
        made.unlink()
        if not any(agrees([word], [made.name]) for word in written):
            return f"wrote {made.name!r}"
    return ""


def agrees(words, given):
    for at, word in enumerate(words):
        if word.kind != "plain":
            return True
        if given[at : at + 1] != [word.text]:
            return False
    return len(words) == len(given)


def lines(seed, count):
    chance = random.Random(seed)
    return ("".join(chance.choices(PIECES, k=chance.randrange(2, 12))) for _ in range(count))


@pytest.mark.skipif(not BASH, reason="needs bash")
def test_bash_runs_and_writes_only_what_the_parser_saw(project, tmp_path):
    results = {line: disagreement(line, project, tmp_path / "log") for line in lines(0, 500)}
    assert {line: result for line, result in results.items() if result} == {}
    assert list(results.values()).count("") > 100
