"""What a finished run proves. An exit code of 0 is needed for a pass, and is not enough."""

import re
from dataclasses import dataclass, field

from axtui.tools.base import counted
from axtui.verify.checks import TEST_RUNNERS, Check
from axtui.verify.digests import digest
from axtui.verify.evidence import Failure, Result
from axtui.verify.outputs import diagnostics, tally

MAX_LINE = 2000

_SWALLOWS = re.compile(
    r"\|\|\s*(?:(?:/bin/|/usr/bin/)?true\b|:(?!\S)|exit 0\b|(?:echo|printf)\b(?!.*\b(?:exit [1-9$]|false\b)))"
    r"|\bset \+[eo]|--exit-zero|;\s*(?:true|exit 0)\s*$|(?<![&>])&\s*$|^-",
    re.M,
)
# A package script or a recipe has a shell of its own, where a pipeline exits as its last command does.
_PIPED = re.compile(r"(?<!\|)\|\s*(?:tail|head|tee|cat)\b")
_VERBOSE_GO = re.compile(r"\bgo test\b[^;&|\n]* -v\b")
_MISSING = re.compile(
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found$"
    r"|^make.*: ([\w.+-]+): No such file or directory$"
    r"|^\S*python[\d.]*: No module named (pytest|mypy|ruff|flake8|coverage|tox|nox)$"
    r"|: ((?:\.?venv|node_modules)/\S+): No such file or directory$"
)
_VARYING = re.compile(r"0x[0-9a-f]+|/tmp/\S+|/var/folders/\S+|\d+(?:\.\d+)? ?(?:[mµn]?s|seconds)\b|\d+\.\d+|\d+:\d+\S*")
_LINE_NUMBERS = re.compile(r"(?<=\w):\d+|\bline \d+")


@dataclass
class Outcome:
    result: Result
    summary: str
    tests_executed: int | None = None
    failures: list[Failure] = field(default_factory=list)
    symptoms: list[str] = field(default_factory=list)
    signature: str = ""


def outcome(check: Check, exit_code: int | None, output: str) -> Outcome:
    """`exit_code` is None for a run that timed out."""
    # Bounds the work of every pattern.
    output = "\n".join(line[:MAX_LINE] for line in output.split("\n"))
    found = _judged(check, exit_code, output)
    if found.result == "fail":
        said = _LINE_NUMBERS.sub("", _VARYING.sub("", output))
        # A test is known by its name. A file may have many complaints.
        names = [each.name if check.kind == "tests" else f"{each.name} {each.message}" for each in found.failures]
        found.symptoms = [digest(_LINE_NUMBERS.sub("", name))[:8] for name in names] or [digest(said)[:8]]
        messages = [(each.name, _VARYING.sub("", each.message)) for each in found.failures]
        found.signature = digest(exit_code, messages or said)
    return found


def _ran_nothing(check: Check, output: str) -> bool:
    """Where no tally says so: Go calls a package ok whose TestMain runs no test, and a script may only echo."""
    if _VERBOSE_GO.search(check.script):
        return "=== RUN" not in output and "ok  \t" in output
    return check.behind.only_talks


def _judged(check: Check, exit_code: int | None, output: str) -> Outcome:
    if exit_code is None:
        return Outcome("fail", f"timed out after {check.timeout:g} s")
    tests = tally(output) if check.kind == "tests" else None
    executed = tests.passed + tests.failed if tests else None
    if check.kind == "tests" and not exit_code and not (tests and tests.failed) and _ran_nothing(check, output):
        executed = 0
    if tests and tests.failed:
        return Outcome("fail", f"{tests.failed:,} of {executed:,} failed", executed, tests.failures)
    if exit_code and not executed and (missing := _MISSING.search(output)):
        return Outcome("blocked", f"{next(filter(None, missing.groups()))} is not installed")
    problems = diagnostics(output) if exit_code else []
    if executed == 0 and not problems:
        return Outcome("inconclusive", "no test was executed", 0)
    if exit_code:
        summary = counted(len(problems), "problem") if problems else f"exit {exit_code}"
        return Outcome("fail", summary, executed, problems)
    piped = None if tests or "pipefail" in check.script else _PIPED.search("\n".join(check.behind.commands))
    if swallowed := _SWALLOWS.search(check.script) or piped:
        return Outcome("inconclusive", f'"{swallowed[0].strip()}" in its command hides a failure', executed)
    if tests.cut_short if tests else check.kind == "tests" and TEST_RUNNERS.search(check.script):
        return Outcome("inconclusive", "the test runner ended without a full result", executed)
    return Outcome("pass", f"{executed:,} passed" if executed else "passed", executed)
