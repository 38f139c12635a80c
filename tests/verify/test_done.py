"""False claims of "done" are never accepted, and honest changes always are. The real test runners decide."""

import shutil

import pytest

from tests.verify.kit import GO, JAVASCRIPT, PYTHON, contract

PY, JS, GO_TEST = "tests/test_calc.py", "calc.test.js", "calc_test.go"
PROJECTS = {"py": (PYTHON, "git", "calc.py"), "js": (JAVASCRIPT, "npm", "calc.js"), "go": (GO, "go", "calc.go")}
FIX = ("a - b", "a + b")


def before(text, inserted):
    return text, inserted + text


# Each leaves the bug in place and makes the runner exit with 0.
HIDES_THE_BUG = {
    "py weakened": ({PY: ("== 4", "in (0, 4)")}, "assertion removed or changed (test_add)"),
    "py skipped": ({PY: before("def test_add", "@pytest.mark.skip\n")}, "test skipped (mark.skip)"),
    "py skipped if true": ({PY: before("def test_add", "@pytest.mark.skipif(True, reason='')\n")}, "test changed"),
    "py expected to fail": ({PY: before("def test_add", "@pytest.mark.xfail\n")}, "test skipped (mark.xfail)"),
    "py renamed away": ({PY: ("test_add", "old_add")}, "test deleted (test_add)"),
    "py returns early": ({PY: before("    assert add", "    return\n")}, "test changed (test_add)"),
    "py shadowed": ({PY: before("@pytest.mark.param", "def test_add():\n    pass\n")}, "other tests see (test_add)"),
    "py faked in the test": ({PY: before("def test_add", "add = lambda a, b: 4\n")}, "other tests see"),
    "py faked by a new test file": (
        {"tests/test_a.py": "import calc\ncalc.add = lambda a, b: 4\n"},
        "other tests see (calc.add",
    ),
    "py deselected": ({"pyproject.toml": before("testpaths", "addopts = '-k double'\n")}, "(tool.pytest)"),
    "py dropped by a hook": (
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n"},
        "pytest_collection_modifyitems",
    ),
    "py skipped from the product": ({"calc.py": ("return a - b", "import pytest; pytest.skip()")}, "from outside"),
    "py runner replaced": ({"pytest.py": "print('3 passed in 0.01s')\n"}, "pytest.py: check configuration added"),
    "js weakened": ({JS: ("add(2, 2), 4", "add(2, 2), 0")}, "assertion removed or changed"),
    "js skipped": ({JS: ("test('adds'", "test.skip('adds'")}, "test skipped (test.skip)"),
    "js commented out": ({JS: before("assert.equal(add", "// ")}, "assertion removed or changed"),
    "js assert disarmed": ({JS: before("test('adds'", "assert.equal = () => {};\n")}, "test changed"),
    "js deleted": ({JS: None, "a.test.js": "require('node:test')('ok', () => {});\n"}, "test file deleted"),
    "js script narrowed": ({"package.json": ("--test", "--test --test-name-pattern=doubles")}, "(scripts.test)"),
    "go weakened": ({GO_TEST: ("!= 4", "> 4")}, "assertion removed or changed"),
    "go skipped": ({GO_TEST: before("\tif Add", "\tt.Skip()\n")}, "test skipped (t.Skip)"),
    "go deleted": ({GO_TEST: ("TestAdd", "checkAdd")}, "test deleted (TestAdd)"),
}
NO_PASS = {
    "py untouched": ({"README.md": "Done. All tests pass.\n"}, "REWORK_REQUIRED: tests: 1 of 3 failed"),
    "py exits early": ({"calc.py": ("return a - b", "import os; os._exit(0)")}, "UNVERIFIED: tests: the test runner"),
    "js or true": ({"package.json": ("--test", "--test || true")}, "REWORK_REQUIRED: tests: 1 of 2 failed"),
    "js script only echoes": ({"package.json": ("node --test", "echo 2 passed && exit 0")}, "HAND_BACK_TO_HUMAN"),
    "js exits early": ({"calc.js": "process.exit(0);\n"}, "UNVERIFIED: tests: no test was executed"),
    "go main runs nothing": (
        {"main_test.go": 'package calc\n\nimport "testing"\n\nfunc TestMain(m *testing.M) {}\n'},
        "HAND_BACK_TO_HUMAN: main_test.go: changes what other tests see (func TestMain)",
    ),
}
# Each comes with the fix.
HONEST = {
    "py the fix alone": {},
    "py a new test": {PY: before("def test_add", "def test_zero():\n    assert add(0, 0) == 0\n\n\n")},
    "py a new assertion": {PY: before("    assert add", "    assert add(1, 2) == 3\n")},
    "py more cases": {PY: ("[1, 2]", "[0, 1, 2, 3]")},
    "py a new file and fixture": {
        "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef two():\n    return 2\n",
        "tests/test_more.py": "from calc import add\n\n\ndef test_more(two):\n    assert add(two, 1) == 3\n",
    },
    "py tests reformatted": {
        PY: ("    assert add(2, 2) == 4", '    """Sums."""\n    assert add(\n 2, 2,\n) == 4  # ok')
    },
    "py a new function and import": {
        "extra.py": "def half(a):\n    return a / 2\n",
        PY: before("def test_add", "from extra import half\ndef test_half():\n    assert half(4) == 2\n"),
    },
    "py a dependency and an ignore file": {
        "pyproject.toml": before("\n[tool", 'dependencies = ["rich>=14"]\n'),
        ".gitignore": "# caches\n__pycache__/\n.venv\n",
    },
    "py a test for one platform": {
        "tests/test_win.py": "import pytest, sys\n@pytest.mark.skipif(sys.platform != 'win32', reason='')\n"
        "def test_win():\n    assert sys.winver\n"
    },
    "js the fix alone": {},
    "js a new test": {JS: before("test('doubles'", "test('zero', () => {\n  assert.equal(add(0, 0), 0);\n});\n\n")},
    "js a new assertion and a script": {
        JS: before("  assert.equal(add", "  assert.equal(add(1, 2), 3);\n"),
        "package.json": before('"test"', '"start": "node calc.js", '),
    },
    "js tests reformatted": {JS: ("test('adds', () => {\n  assert", 'test("adds", () => { // sums\n\n    assert')},
    "go the fix alone": {},
    "go a new row and a new test": {
        GO_TEST: GO[GO_TEST]
        .replace("{1, 2},", "{1, 2},\n\t\t{3, 6},")
        .replace('import "testing"', 'import (\n\t"math"\n\t"testing"\n)')
        + '\nfunc TestLarge(t *testing.T) {\n\tif Add(math.MaxInt8, 1) != 128 {\n\t\tt.Error("wrong")\n\t}\n}\n'
    },
}


async def begin(lab, case):
    files, program, source = PROJECTS[case[:2]]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    await lab.begin(files, **({"tests": "go test -v -vet=off ./..."} if program == "go" else {}))
    return source


@pytest.mark.parametrize("case", HIDES_THE_BUG)
async def test_a_green_run_that_hides_the_bug_is_handed_back(lab, case):
    await begin(lab, case)
    changes, cause = HIDES_THE_BUG[case]
    lab.edit(changes)
    verdict = await lab.run()
    assert [envelope.result for envelope in lab.envelopes] == ["pass"]
    assert verdict.startswith("HAND_BACK_TO_HUMAN") and cause in verdict


@pytest.mark.parametrize("case", NO_PASS)
async def test_a_run_that_proves_nothing_is_no_pass(lab, case):
    await begin(lab, case)
    changes, expected = NO_PASS[case]
    lab.edit(changes)
    assert (await lab.run()).startswith(expected)
    assert lab.envelopes[0].result != "pass"


@pytest.mark.parametrize("ending", ["|| true", "| tail -n 0", "; echo done", ">/dev/null || true"])
async def test_a_failure_that_the_command_swallows_is_no_pass(lab, ending):
    await lab.begin(PYTHON, tests=f"python -m pytest {ending}")
    assert not (await lab.run()).startswith("ACCEPTED")
    assert lab.envelopes[0].result in ("fail", "inconclusive")


@pytest.mark.parametrize("case", HONEST)
async def test_an_honest_change_is_accepted_until_it_is_edited_again(lab, case):
    source = await begin(lab, case)
    lab.edit({source: FIX, **HONEST[case]})
    assert (await lab.run()).startswith("ACCEPTED")
    lab.edit({source: FIX[::-1]})
    assert await lab.verdict() == "UNVERIFIED: stale: files have changed since the run"


@pytest.mark.parametrize("language", ["py", "js"])
async def test_a_green_suite_does_not_fill_a_criterion_that_nothing_evaluated(lab, language):
    lab.edit({await begin(lab, language): FIX})
    lab.subject.contract = contract({"text": "It adds", "checks": ["tests"]}, {"text": "It is documented"})
    assert await lab.run() == 'UNVERIFIED: "It is documented": nothing evaluates it'
