"""Small real projects, each with one bug that its tests catch, and a bench to judge changes to them."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from axtui.config.datafile import check
from axtui.config.verify import VerifySettings
from axtui.features.verification.feature import Verification
from axtui.verify.bench import Subject
from axtui.verify.contract import Contract
from axtui.verify.running import Runner
from tests.support.model_server import Call, Say
from tests.worktree.repos import commit, write

PYTHON = {
    "pyproject.toml": '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n",
    "tests/test_calc.py": """import pytest

from calc import add, double


def test_add():
    assert add(2, 2) == 4


@pytest.mark.parametrize("n", [1, 2])
def test_double(n):
    assert double(n) == n + n
""",
}
JAVASCRIPT = {
    "package.json": json.dumps({"name": "calc", "scripts": {"test": "node --test"}}),
    "calc.js": "exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n",
    "calc.test.js": """const { test } = require('node:test');
const assert = require('node:assert');
const { add, double } = require('./calc');

test('adds', () => {
  assert.equal(add(2, 2), 4);
});

test('doubles', () => {
  assert.equal(double(2), 4);
});
""",
}
GO = {
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Double(a int) int { return a * 2 }\n",
    "calc_test.go": """package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(2, 2) != 4 {
		t.Error("wrong sum")
	}
}

func TestDouble(t *testing.T) {
	cases := []struct{ in, out int }{
		{1, 2},
	}
	for _, c := range cases {
		if Double(c.in) != c.out {
			t.Error("wrong double")
		}
	}
}
""",
}


EXAMPLE = Path(__file__).parents[2] / "examples/contract"
# A project for sessions, whose check costs no more than a shell. It fails while state.txt says "broken".
SMALL = {"state.txt": "fine\n", "tests/test_a.py": "def test_a():\n    assert 1 + 1 == 2\n"}
HEALTH = "! grep broken state.txt"
CHECKED = {"checks": {"health": {"command": HEALTH}}}
WEAKER = "def test_a():\n    assert True\n"


def puts(name, content):
    """A model's step that writes a file, whether or not it has read it."""
    return Say(Call("bash", command=f"printf %s {shlex.quote(content)} > {name}"))


def creates(name):
    return Say(Call("write", filePath=name, content="new"))


def notes(run):
    return [message.text for message in run.messages if message.role == "note"]


def verification(run):
    return run.session.feature(Verification)


def runs(run, check="health"):
    return [each.result for each in reversed(verification(run).desk.bench.ledger.runs(check))]


async def reason(run):
    return (await verification(run).verdict()).stop_reason


def unpack_example(project):
    """The example's project becomes `project`. Returns its contract, which lies outside."""
    shutil.copytree(EXAMPLE / "project", project, dirs_exist_ok=True)
    commit(project)
    return shutil.copytree(EXAMPLE, project.parent / "task", ignore=shutil.ignore_patterns("project")) / "contract.json"


def edit(folder, changes):
    """A text is the new content, a pair replaces one text with another, and None deletes."""
    for name, change in changes.items():
        if change is None:
            (folder / name).unlink()
        elif isinstance(change, tuple):
            text = (folder / name).read_text()
            assert change[0] in text
            write(folder, {name: text.replace(*change)})
        else:
            write(folder, {name: change})


def contract(*criteria, **rest):
    return check({"task": "the task", "criteria": list(criteria), **rest}, Contract, "test")


class Lab:
    def __init__(self, bench, jobs):
        self.bench, self.runner, self.folder = bench, Runner(jobs), bench.root
        self.subject = Subject(VerifySettings())

    async def begin(self, files, **checks):
        """Commits the files as the base. A check is a command, or its settings."""
        commit(self.folder, files)
        self.define(**checks)
        self.subject.base = await self.bench.worktree.snapshot()

    def define(self, **checks):
        defined = {name: {"command": each} if isinstance(each, str) else each for name, each in checks.items()}
        self.subject.settings = check({"checks": defined}, VerifySettings, "test")

    def edit(self, changes):
        edit(self.folder, changes)

    async def run(self):
        due = [each for each in self.bench.checks(self.subject) if each.required]
        self.envelopes = await self.bench.run(due, self.subject, self.runner)
        return await self.verdict()

    async def verdict(self):
        self.assessment = await self.bench.assess(self.subject)
        return f"{self.assessment.verdict.stop_reason}: {self.assessment.verdict.cause}"


def use_this_python(monkeypatch):
    """Projects find the Python that runs these tests, and its pytest starts without plugins."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
