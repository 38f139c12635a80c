"""Reads what test runners, type checkers and linters print."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from axtui.verify.evidence import Failure


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)
    cut_short: bool = False


def tally(output: str) -> Tally | None:
    """The sum over every runner that it recognises. None if there is none."""
    found = [each for read in _READERS if (each := read(output))]
    if not found:
        return None
    failures = [failure for each in found for failure in each.failures]
    passed, failed = sum(each.passed for each in found), sum(each.failed for each in found)
    return Tally(passed, failed, failures, any(each.cut_short for each in found))


def diagnostics(output: str) -> list[Failure]:
    """Those of compilers and linters."""
    located = re.findall(r"(?m)^(?:vet: )?([^\s:()]+\.\w+)(?::\d+(?::\d+)?:?|\(\d+,\d+\):) +(?!note:)(.+)", output)
    arrowed = re.findall(r"(?m)^(\S.*)\n +--> ([^\s:]+):\d+", output)
    failures = [Failure(path.removeprefix("./"), text.strip()) for path, text in located]
    return failures + [Failure(path, text) for text, path in arrowed if not text.startswith("warning")]


def _count(text: str, words: str) -> int:
    return sum(map(int, re.findall(rf"(\d+) (?:{words})\b", text)))


def _failures(pattern: str, output: str) -> list[Failure]:
    matches = re.finditer(pattern, output, re.M)
    return list(dict.fromkeys(Failure(*((group or "").strip() for group in match.groups())) for match in matches))


def _pytest(output: str) -> Tally | None:
    failures = _failures(r"^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - (.*))?$", output)
    cut_short = bool(re.search(r"(?m)^!+ (?:_pytest.outcomes.Exit|KeyboardInterrupt)", output))
    if lines := re.findall(r"(?m)^=* ?((?:\d+ [a-z ]+,? ?)+|no tests ran) in [\d.]+s", output):
        summary = " ".join(lines)
        return Tally(_count(summary, "passed|xpassed"), _count(summary, "failed|errors?"), failures, cut_short)
    # Twice quiet, it prints only its progress.
    marks = "".join(re.findall(r"(?m)^(?:\S+\.py )?([.FEsxX]+) *\[ *\d+%\]$", output))
    failed = marks.count("F") + marks.count("E")
    return Tally(marks.count("."), failed, failures, cut_short or "[100%]" not in output) if marks else None


def _unittest(output: str) -> Tally | None:
    runs = re.findall(r"(?m)^Ran (\d+) tests? in .*\n+(.*)", output)
    ends = " ".join(end for _, end in runs)

    def count(words: str) -> int:
        return sum(map(int, re.findall(rf"(?:\(|, )(?:{words})=(\d+)", ends)))

    failed, ran = count("failures|errors|unexpected successes"), sum(int(number) for number, _ in runs)
    failures = _failures(r"^(?:FAIL|ERROR): (.+)\n-+\n(?:Traceback.*\n(?:[ \t].*\n)*(.*))?", output)
    return Tally(max(0, ran - failed - count("skipped|expected failures")), failed, failures) if runs else None


def _node(output: str) -> Tally | None:
    def count(words: str) -> int:
        return sum(map(int, re.findall(rf"(?m)^[#ℹ] (?:{words}) (\d+)$", output)))

    if not re.search(r"(?m)^[#ℹ] pass \d+$", output):
        return None
    # A file that declares no test, or exits before it does, is reported as one test that passed.
    empty_files = len(re.findall(r"(?m)^(?:ok \d+ - |✔ )\S+\.[cm]?[jt]sx?(?: \(.*\))?$", output))
    failures = _failures(r"^ *not ok \d+ - (.+)\n(?:(?! *error:| *\.\.\.$).*\n)* *(?:error: (?:\|-\n)?(.*))?", output)
    failures += _failures(r"^ *✖ (.+) \([\d.]+ms\)$", output)
    return Tally(max(0, count("pass") - empty_files), count("fail|cancelled"), failures)


def _jest_or_vitest(output: str) -> Tally | None:
    if not (lines := re.findall(r"(?m)^ *Tests(?::| ) +(\d+ [a-z]+.*|no tests)", output)):
        return Tally() if re.search(r"(?m)^No test(?:s| files) found", output) else None
    suites = " ".join(re.findall(r"(?m)^ *Test (?:Suites:|Files) +(.*)", output))
    failures = _failures(r"^ +(?:● |FAIL  )(?!Console$)(.+)\n+(.*)", output)
    summary = " ".join(lines)
    return Tally(_count(summary, "passed"), _count(summary, "failed") or _count(suites, "failed"), failures)


def _mocha(output: str) -> Tally | None:
    lines = " ".join(re.findall(r"(?m)^ +\d+ (?:passing \(.*\)|failing)$", output))
    failures = _failures(r"^ {2}\d+\) (.+\n(?: {6,}.*\n)*?)(?<=:\n)\s*(.*)", output)
    failures = [Failure(" ".join(each.name.split()).rstrip(":"), each.message) for each in failures]
    return Tally(_count(lines, "passing"), _count(lines, "failing"), failures) if lines else None


def _go(output: str) -> Tally | None:
    packages = re.findall(r"(?m)^(ok  |FAIL|\?   )\t(\S+)(.*)", output)
    if not packages:
        return None
    failures = _failures(r"^(?:    \S+\.go:\d+: (?P<said>.*)\n)? *--- FAIL: (\S+)", output)
    failures = [Failure(each.message, each.name) for each in failures]
    broken = [Failure(name, rest.strip()) for state, name, rest in packages if state == "FAIL" and "[" in rest]
    if "=== RUN" in output:
        passed = len(re.findall(r"(?m)^--- PASS: ", output))
    else:  # without -v it names only packages, each of which stands for at least one test
        passed = sum(state == "ok  " and "no tests to run" not in rest for state, _, rest in packages)
    failed = len(re.findall(r"(?m)^--- FAIL: ", output)) or sum(state == "FAIL" for state, _, _ in packages)
    return Tally(passed, failed, failures + broken + (diagnostics(output) if broken else []))


def _cargo(output: str) -> Tally | None:
    lines = " ".join(re.findall(r"(?m)^(?:test result: |\s+Summary \[.*\] \d+.* run: ).*", output))
    failures = _failures(r"^test (.+) \.\.\. FAILED$", output)
    return Tally(_count(lines, "passed"), _count(lines, "failed"), failures) if lines else None


_READERS: tuple[Callable[[str], Tally | None], ...] = (_pytest, _unittest, _node, _jest_or_vitest, _mocha, _go, _cargo)
