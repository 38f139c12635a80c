import json

import pytest

from axtui.config.verify import CheckSettings, VerifySettings
from axtui.verify.checks import checks_in_force
from axtui.verify.outcome import outcome
from axtui.verify.reviewer import read_answer
from axtui.verify.running import without_banners

UNITTEST = "FAIL: test_a (m.A.test_a)\n---\nTraceback (most recent call last):\n  File x\nAssertionError: 1 != 2\n\n"
CARGO = "test result: {}. {} passed; {} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"

# command, exit code, output, and then result, tests executed and the failures' names
RUNS = [
    ("pytest -qq", 0, "..s.     [100%]\n", "pass", 3, []),
    ("pytest", 5, "=== no tests ran in 0.01s ===", "inconclusive", 0, []),
    ("pytest", 0, "=== 2 skipped, 1 warning in 0.01s ===", "inconclusive", 0, []),
    ("pytest", 0, "!!!! _pytest.outcomes.Exit: bye !!!!\n=== 2 passed in 0.1s ===", "inconclusive", 2, []),
    ("pytest", 1, "FAILED t.py::a[x y] - boom\n= 1 failed, 2 passed in 61.2s (0:01:01) =", "fail", 3, ["t.py::a[x y]"]),
    ("pytest", 2, "ERROR t.py\n=== 1 error in 0.1s ===", "fail", 1, ["t.py"]),
    ("pytest --cov", 1, "FAIL Required coverage not reached\n== 4 passed in 1s ==", "fail", 4, []),
    ("python -m pytest", 1, "/usr/bin/python3: No module named pytest", "blocked", None, []),
    (
        "python -m unittest",
        1,
        UNITTEST + "Ran 2 tests in 0.0s\n\nFAILED (failures=1)",
        "fail",
        2,
        ["test_a (m.A.test_a)"],
    ),
    ("python -m unittest", 0, "Ran 2 tests in 0.0s\n\nOK (skipped=2)", "inconclusive", 0, []),
    ("jest", 1, "  ● a › b\n\n    boom\nTests:       1 failed, 4 passed, 5 total", "fail", 5, ["a › b"]),
    ("jest --passWithNoTests", 0, "No tests found, exiting with code 0", "inconclusive", 0, []),
    ("vitest run", 0, " Test Files  1 passed (1)\n      Tests  3 passed | 1 skipped (4)", "pass", 3, []),
    ("mocha", 1, "  2 passing (4ms)\n  1 failing\n\n  1) a\n       b:\n     Error: boom\n", "fail", 3, ["a b"]),
    ("go test ./...", 0, "ok  \ta\t0.1s\n?   \tb\t[no test files]\n", "pass", 1, []),
    ("go test ./...", 0, "ok  \ta\t0.1s [no tests to run]\n", "inconclusive", 0, []),
    ("go test ./...", 1, "./a.go:3:1: undefined: x\nFAIL\ta [build failed]\n", "fail", 1, ["a", "a.go"]),
    ("cargo test", 101, "test a::b ... FAILED\n" + CARGO.format("FAILED", 1, 1), "fail", 2, ["a::b"]),
    ("cargo test", 0, CARGO.format("ok", 0, 0) * 2, "inconclusive", 0, []),
    ("cargo test", 101, "error[E0425]: cannot find x\n --> src/lib.rs:1:5\n", "fail", None, ["src/lib.rs"]),
    ("mypy .", 1, "a.py:1: error: bad\na.py:1: note: see\nFound 1 error", "fail", None, ["a.py"]),
    ("tsc", 2, "src/a.ts(1,7): error TS2322: bad", "fail", None, ["src/a.ts"]),
    ("mypy . || echo failed", 0, "failed", "inconclusive", None, []),
    ("mypy . || { echo failed; exit 1; }", 0, "", "pass", None, []),
    ("./missing.sh", 127, "bash: line 2: ./missing.sh: No such file or directory", "fail", None, []),
]


def only_check(folder, command):
    return checks_in_force(folder, VerifySettings(checks={"it": CheckSettings(command)}), None)[0]


@pytest.mark.parametrize(("command", "code", "output", "result", "executed", "names"), RUNS)
def test_what_a_run_proves(project, command, code, output, result, executed, names):
    found = outcome(only_check(project, command), code, output)
    assert (found.result, found.tests_executed, [each.name for each in found.failures]) == (result, executed, names)


def test_a_recipe_that_ignores_errors_proves_nothing(project):
    (project / "Makefile").write_text(
        "clean:\n\trm x || true\nlint:\n\t-@mkdir x\n\truff check\nsoft:\n\t-ruff check\n"
    )
    results = [outcome(only_check(project, f"make {target}"), 0, "").result for target in ("lint", "soft")]
    assert results == ["pass", "inconclusive"]


@pytest.mark.parametrize(("script", "result"), [("eslint . | tail", "inconclusive"), ("eslint .", "pass")])
def test_a_package_script_that_pipes_its_exit_code_away_proves_nothing(project, script, result):
    (project / "package.json").write_text(json.dumps({"scripts": {"lint": script}}))
    (check,) = checks_in_force(project, VerifySettings(), None)
    assert outcome(check, 0, "").result == result


@pytest.mark.parametrize(
    ("rule", "result"),
    [(":\n\t@echo none yet", "inconclusive"), (": unit\n\t@echo done", "pass"), (":\n\t./unit\n\t@echo done", "pass")],
)
def test_a_test_recipe_that_only_prints_executed_no_test(project, rule, result):
    (project / "Makefile").write_text(f"test{rule}\n")
    (check,) = checks_in_force(project, VerifySettings(), None)
    assert outcome(check, 0, "").result == result


def test_only_a_runners_banners_are_shortened():
    data = f"assert '{'=' * 40}' == ''"
    assert without_banners(f"{'=' * 90} FAILURES {'=' * 90}\n{data}") == f"=== FAILURES ===\n{data}"


def test_a_failure_is_the_same_whatever_its_line_and_timing(project):
    check = only_check(project, "mypy .")
    first, moved, other = (
        outcome(check, 1, f"a.py:{line}: error: {text}\ntook {line}.5s")
        for line, text in [(1, "x"), (9, "x"), (1, "y")]
    )
    assert (first.symptoms, first.signature) == (moved.symptoms, moved.signature)
    assert first.symptoms != other.symptoms and first.signature != other.signature


@pytest.mark.parametrize(
    ("text", "answer"),
    [("**PASS**: fine", "pass"), ("FAIL. No.", "fail"), ("It does not PASS", "unknown"), ("PASS/FAIL?", "unknown")],
)
def test_a_reviewer_passes_only_by_saying_so_first(text, answer):
    assert read_answer(text)[0] == answer
