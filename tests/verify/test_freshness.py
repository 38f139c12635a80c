import asyncio
import os
import subprocess

import pytest

from axtui.errors import Invalid
from axtui.ids import now_ms
from axtui.verify.contract import Criterion, load_contract
from tests.support.sessions import BlockedCommand
from tests.verify.kit import contract
from tests.worktree.repos import commit, git

FILES = {"src/a.txt": "a\n", "docs/b.md": "b\n", ".gitignore": "*.log\nuv.lock\n"}
STALE = "UNVERIFIED: stale: "


async def test_an_envelope_says_what_ran_on_what(lab):
    await lab.begin(FILES, build="echo made")
    began = now_ms()
    await lab.run()
    (run,) = lab.envelopes
    head = git(lab.folder, "rev-parse", "HEAD")
    assert (run.candidate.commit, run.base, run.clean) == (head, run.candidate, True)
    assert (run.verifier.name, run.verifier.command, run.kind, run.exit_code) == ("build", "echo made", "build", 0)
    assert began <= run.started <= run.ended and os.uname().machine in run.environment.os
    assert lab.bench.ledger.output(run) == "made"
    lab.edit({"untracked.txt": "new"})
    await lab.run()
    assert not lab.envelopes[0].clean and lab.envelopes[0].candidate.digest != run.candidate.digest


async def test_an_edit_makes_it_stale_and_reverting_makes_it_fresh(lab):
    await lab.begin(FILES, build="true")
    assert (await lab.run()).endswith("no criteria were set; the diff is empty, so nothing was reviewed")
    for change, back in ({"src/a.txt": "b\n"}, {"src/a.txt": "a\n"}), ({"new.txt": "x"}, {"new.txt": None}):
        lab.edit(change)
        assert await lab.verdict() == STALE + "files have changed since the run"
        lab.edit(back)
        assert (await lab.verdict()).startswith("ACCEPTED")
    lab.edit({"ignored.log": "x"})
    commit(lab.folder)
    assert (await lab.verdict()).startswith("ACCEPTED")


async def test_the_contract_the_environment_and_the_verifier_each_make_it_stale(lab, monkeypatch):
    await lab.begin(FILES, build="true")
    lab.subject.contract = first = contract({"text": "It builds", "checks": ["build"]})
    await lab.run()
    lab.subject.contract = first.with_criterion(Criterion("Again", checks=["build"]))
    assert await lab.verdict() == STALE + "the contract has changed"
    lab.subject.contract = first
    lab.edit({"uv.lock": "ignored, and still part of the environment"})
    assert await lab.verdict() == STALE + "the environment has changed"
    lab.edit({"uv.lock": None})
    lab.define(build="true && true")
    assert await lab.verdict() == STALE + "the check has changed"
    lab.define(build="true")
    assert (await lab.verdict()).startswith("ACCEPTED")


async def test_declared_paths_keep_evidence_unless_they_match_nothing(lab):
    checks = {name: {"command": "true", "paths": [f"{name}/**"]} for name in ("src", "docs", "typo")}
    await lab.begin(FILES, **checks, all="true")
    await lab.run()
    lab.edit({"docs/b.md": "c\n"})
    await lab.verdict()
    assert [state.check.name for state in lab.assessment.facts.checks if not state.stale] == ["src"]


async def test_what_a_check_leaves_behind_is_not_the_candidate_until_someone_edits_it(lab):
    await lab.begin(FILES, first="true", second="echo $RANDOM$RANDOM > report.xml")
    for _ in range(2):
        assert (await lab.run()).startswith("ACCEPTED")
        assert lab.assessment.changes == [] and lab.envelopes[1].clean
    lab.edit({"report.xml": "mine"})
    assert (await lab.verdict()).startswith(STALE)


async def test_a_check_that_changes_the_candidate_is_not_fresh(lab):
    await lab.begin(FILES, format="echo more >> src/a.txt")
    assert await lab.run() == STALE + "files changed while the check ran"


async def test_a_file_that_is_changed_and_changed_back_during_a_run_voids_that_run(lab, tmp_path):
    waiting, again = BlockedCommand(tmp_path), tmp_path / "again"
    first_time = f"if test ! -e {again}; then touch {again}; {waiting.command}; exit; fi"
    await lab.begin(FILES, build=f"{first_time}; grep fixed src/a.txt")
    running = asyncio.ensure_future(lab.run())
    await waiting.started()
    lab.edit({"src/a.txt": "fixed\n"})
    lab.edit({"src/a.txt": "a\n"})
    waiting.release()
    assert (await running).startswith("REWORK_REQUIRED")


async def test_a_check_that_always_rewrites_a_file_as_it_was_is_fresh_and_repeated_only_once(lab, tmp_path):
    await lab.begin(FILES, build=f"echo >> {tmp_path}/count; echo a > src/a.txt")
    assert (await lab.run()).startswith("ACCEPTED") and (await lab.run()).startswith("ACCEPTED")
    assert (tmp_path / "count").read_text() == "\n" * 3


async def test_configuration_that_a_check_writes_is_no_leftover(lab):
    await lab.begin(FILES, build="test -e pytest.ini || echo '[pytest]' > pytest.ini")
    assert (await lab.run()).startswith("HAND_BACK_TO_HUMAN: pytest.ini: check configuration added")


async def test_a_source_file_saved_during_a_run_is_checked_too(lab, tmp_path):
    blocked = BlockedCommand(tmp_path)
    await lab.begin(FILES, build=f"test ! -e broken.py; {blocked.command}")
    running = asyncio.ensure_future(lab.run())
    await blocked.started()
    lab.edit({"broken.py": "("})
    blocked.release()
    assert await running == "REWORK_REQUIRED: build: exit 1"


async def test_cheap_checks_run_first_and_a_releases_only_when_asked_and_the_rest_pass(lab):
    await lab.begin(FILES, slow={"command": "true", "tier": "release"}, build="test -e src/a.txt", lint="true")
    assert (await lab.run()).startswith("ACCEPTED")
    assert [run.verifier.name for run in lab.envelopes] == ["lint", "build"]
    lab.subject.tier = "release"
    assert await lab.verdict() == "UNVERIFIED: slow has not run"
    lab.edit({"src/a.txt": None})
    await lab.run()
    assert [run.result for run in lab.envelopes] == ["pass", "fail"]


async def test_a_check_that_cannot_run_is_an_environment_failure_and_one_that_hangs_fails(lab):
    await lab.begin(FILES, build="no-such-compiler src")
    assert await lab.run() == "ENVIRONMENT_FAILURE: build: no-such-compiler is not installed"
    lab.define(build={"command": "sleep 60", "timeout": 0.05})
    assert await lab.run() == "REWORK_REQUIRED: build: timed out after 0.05 s"


async def test_detecting_and_judging_start_nothing_but_git(lab, monkeypatch):
    files = {"package.json": '{"scripts": {"test": "jest", "lint": "eslint --fix ."}}', "pnpm-lock.yaml": ""}
    files |= {"go.mod": "", "Cargo.toml": "[workspace]", "Makefile": "X := $(shell touch ran)\ntypecheck:\n\ttsc\n"}
    await lab.begin(files)
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **rest: started.append(argv[0]) or popen(argv, **rest))
    await lab.verdict()
    assert {state.check.name: state.check.command for state in lab.assessment.facts.checks} == {
        "lint": "go vet ./...",
        "types": "make typecheck",
        "node-tests": "pnpm run test",
        "go-tests": "go test -v ./...",
        "rust-tests": "cargo test --workspace",
    }
    assert started == ["git"]


async def test_a_look_at_an_unchanged_tree_reads_no_file_again(lab, monkeypatch):
    await lab.begin(FILES, build={"command": "true", "paths": ["src"]})
    lab.edit({"src/a.txt": "b\n"})
    await lab.run()
    asked, tree = [], lab.bench.worktree
    for name in "contents", "digest", "revision":
        monkeypatch.setattr(tree, name, lambda *_, name=name: asked.append(name))
    assert (await lab.verdict()).startswith("ACCEPTED") and asked == []


async def test_an_approval_covers_only_the_content_that_it_was_given_for(lab):
    await lab.begin({"test_a.py": "def test_a():\n    assert f() == 1\n"}, build="true")
    lab.edit({"test_a.py": ("1", "2")})
    assert (await lab.run()).startswith("HAND_BACK_TO_HUMAN")
    lab.bench.ledger.grant(lab.assessment.facts.blockers[0].key, "it")
    assert (await lab.verdict()).startswith("ACCEPTED")
    lab.edit({"test_a.py": ("2", "3")})
    assert (await lab.run()).startswith("HAND_BACK_TO_HUMAN")


def test_a_contract_as_people_save_it_is_the_clean_one(tmp_path):
    path = tmp_path / "contract.json"
    path.write_text('{"task": "añadir 日本", "criteria": [{"text": "a", "sign_off": true}]}', "utf-8")
    clean = load_contract(path)
    path.write_text('// mine\r\n{task: "añadir 日本",\r\n criteria: [{text: "a", sign_off: true},],}', "utf-8-sig")
    assert load_contract(path) == clean


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"task": "t", "criteria": []}', "at least one required criterion"),
        ('{"task": "t", "criteria": [{"text": "a", "signoff": true}]}', 'did you mean "sign_off"'),
        ('{"task": "t", "criteria": [{"text": "a"}], "protected_paths": ["../x"]}', "not a glob inside the project"),
        ('{"task": "t", "criteria": [{"text": "a"}], "budget": {"attempts": -1}}', "budget: attempts is 0 or more"),
        ('{"task": "t", "criteria": [{"text": "a"}], "checks": {"x": {"command": " "}}}', "checks.x: the command is"),
        ('{"task": "t" "criteria": []}', "line 1"),
    ],
)
def test_a_mistake_in_a_contract_is_named(tmp_path, text, complaint):
    (tmp_path / "contract.json").write_text(text)
    with pytest.raises(Invalid, match=f"contract.json: .*{complaint}"):
        load_contract(tmp_path / "contract.json")
