"""Over random edits, reverts, contract changes and runs, ACCEPTED rests on fresh evidence and on nothing else.

The expectation is kept apart from the product: it is the set of all that each check has passed on.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from axtui.store.database import Database
from axtui.tools.jobs import Jobs
from axtui.verify.bench import Bench
from axtui.verify.ledger import Ledger
from axtui.worktree import Worktree
from tests.support.long_mode import LONG
from tests.verify.kit import Lab, contract
from tests.worktree.repos import commit

# Each check fails while one of its files says "bad". The lock file is ignored, and so only part of the environment.
FILES = {"src/a": "one", "src/b": None, "docs/c": "one", "uv.lock": None}
CONTRACTS = [None, *(contract({"text": text, "checks": ["whole"]}) for text in ("First", "Second"))]


class Evidence(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.loop = Path(tempfile.mkdtemp()).resolve(), asyncio.Runner()
        root, data = self.folder / "project", self.folder / "data"
        self.database, self.worktree, self.jobs = Database(data), Worktree(root, data), Jobs(root, data / "logs")
        self.lab = Lab(Bench(self.worktree, Ledger(self.database, root, "ses_test")), self.jobs)
        self.files, self.history, self.passed = dict(FILES), [], set()
        self.loop.run(self.lab.begin({".gitignore": "uv.lock\n", "src/a": "one", "docs/c": "one"}))
        self.define("")
        self.change_contract(CONTRACTS[1])
        self.run(["whole", "narrow"])

    def teardown(self):
        self.loop.run(self.jobs.aclose())
        self.loop.close()
        self.worktree.close()
        self.database.close()
        shutil.rmtree(self.folder)

    def situation(self, name):
        seen = [path for path in FILES if name == "whole" or not path.startswith("docs")]
        files = tuple(self.files[path] for path in seen)
        return name, files, CONTRACTS.index(self.lab.subject.contract), name == "whole" and self.option

    def put(self, path, content):
        """Of one size and with the times of now, which is the hardest change to notice."""
        self.files[path], file = content, self.lab.folder / path
        file.write_text(content) if content else file.unlink(missing_ok=True)

    @rule(path=st.sampled_from(list(FILES)), content=st.sampled_from(["one", "two", "bad", None]))
    def edit(self, path, content):
        self.history.append((path, self.files[path]))
        # Globs that match nothing count for everything, so one file stays.
        self.put(path, content or ("one" if path == "src/a" else None))

    @rule()
    def revert(self):
        if self.history:
            self.put(*self.history.pop())

    @rule()
    def commit(self):
        commit(self.lab.folder)

    @rule(chosen=st.sampled_from(CONTRACTS))
    def change_contract(self, chosen):
        self.lab.subject.contract = chosen

    @rule(option=st.sampled_from(["", "-s"]))
    def define(self, option):
        self.option = option
        self.lab.define(
            whole=f"! grep {option} -r bad src docs", narrow={"command": "! grep -r bad src", "paths": ["src/**"]}
        )

    @rule(names=st.sampled_from([["whole", "narrow"], ["whole"], ["narrow"]]))
    def run(self, names):
        lab = self.lab
        checks = [check for check in lab.bench.checks(lab.subject) if check.name in names]
        self.loop.run(lab.bench.run(checks, lab.subject, lab.runner))
        self.passed |= {situation for situation in map(self.situation, names) if "bad" not in situation[1][:-1]}

    @invariant()
    def accepted_exactly_when_every_check_has_passed_on_this(self):
        verdict = self.loop.run(self.lab.verdict())
        assert verdict.startswith("ACCEPTED") == ({*map(self.situation, ["whole", "narrow"])} <= self.passed), verdict


pytestmark = pytest.mark.timeout(0 if LONG else 90)
TestEvidence = Evidence.TestCase
TestEvidence.settings = settings(
    max_examples=500 if LONG else 12,
    stateful_step_count=25,  # fewer than the runs that the ledger keeps
    deadline=None,
    derandomize=not LONG,
    database=None,
    phases=["generate", "shrink"] if LONG else ["generate"],
    suppress_health_check=list(HealthCheck),
)
