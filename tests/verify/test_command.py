"""`axtui verify`."""

import json
import subprocess

import pytest

from axtui.cli.verify import main
from axtui.errors import AxtuiError
from tests.support.terminal import AXTUI
from tests.verify.kit import CHECKED, SMALL, WEAKER, edit, unpack_example, use_this_python
from tests.worktree.repos import commit, git, write

SETTINGS = ".ax-code/axtui.json"
FILES = SMALL | {SETTINGS: json.dumps({"verify": CHECKED})}


@pytest.fixture
def verify(project, monkeypatch, capsys):
    use_this_python(monkeypatch)
    monkeypatch.chdir(project)
    return lambda *arguments: (main([*map(str, arguments)]), capsys.readouterr().out)


def task(project, *criteria, **rest):
    (path := project.parent / "task.json").write_text(json.dumps({"task": "t", "criteria": criteria, **rest}))
    return path


def test_the_installed_command_prints_its_base_and_labels_an_empty_diff(project):
    commit(project, FILES)
    done = subprocess.run([AXTUI, "verify"], cwd=project, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(f"Base: {git(project, 'rev-parse', 'HEAD')[:12]} (")
    assert "Diff: nothing reviewed" in done.stdout and "no criteria were set" in done.stdout


def test_the_diff_runs_from_the_merge_base_unless_another_is_named(verify, project):
    commit(project, FILES)
    git(project, "switch", "-qc", "topic")
    commit(project, {"tests/test_a.py": WEAKER})
    code, said = verify()
    assert (code, "the merge base with main" in said, "\nHAND_BACK_TO_HUMAN: tests/test_a" in said) == (1, True, True)
    key = said.partition("[--approve ")[2].partition("]")[0]
    assert [verify("--approve", key)[0], verify()[0], verify("--base", "HEAD")[0]] == [0, 1, 0]
    with pytest.raises(AxtuiError, match="nowhere"):
        verify("--base", "nowhere")


def test_json_is_the_bundle(verify, project):
    commit(project, FILES)
    write(project, {"state.txt": "broken"})
    code, said = verify("--json", "--contract", task(project, {"text": "Healthy", "checks": ["health"]}, version=3))
    bundle = json.loads(said)
    assert (code, bundle["stop_reason"], bundle["contract_version"], bundle["task"]) == (1, "REWORK_REQUIRED", 3, "t")
    assert (bundle["changed_paths"], bundle["criteria"][0]["standing"]) == (["state.txt"], "failed")
    (run,) = bundle["runs"]
    assert (run["exit_code"], run["output"], run["candidate"]) == (1, "broken", bundle["candidate"])
    assert bundle["base"]["commit"] == git(project, "rev-parse", "HEAD") and bundle["base"] != bundle["candidate"]


def test_a_change_to_the_checks_themselves_is_a_blocker(verify, project):
    commit(project, FILES)
    edit(project, {"state.txt": "broken", SETTINGS: ("! grep", "grep")})
    code, said = verify()
    assert (code, f"HAND_BACK_TO_HUMAN: {SETTINGS}: check configuration" in said) == (1, True)


def test_without_checks_the_answer_is_plain(verify, project):
    commit(project, {"a": "a"})
    code, said = verify()
    assert (code, said.splitlines()[-1]) == (1, "UNVERIFIED: this project has no checks")


def test_without_git_the_checks_run_and_nothing_is_claimed_of_a_diff(verify, project):
    write(project, FILES)
    code, said = verify()
    assert (code, "not a git repository" in said, "so nothing was reviewed" in said) == (0, True, True)
    limited = task(project, {"text": "Healthy", "checks": ["health"]}, protected_paths=["a"])
    code, said = verify("--contract", limited)
    assert (code, said.endswith("but there is no base to compare with\n")) == (1, True)


def test_the_examples_checks_tell_its_reference_from_its_base(verify, project):
    code, said = verify("--validate", "--contract", unpack_example(project))
    assert (code, "  json: fail on the base, pass on the reference\n" in said) == (0, True)
    assert git(project, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("command", "problem"), [("true", "it does not fail on the base"), ("false", "it does not pass on the reference")]
)
def test_a_check_that_cannot_tell_them_apart_is_invalid(verify, project, command, problem):
    commit(project, FILES)
    path = task(project, {"text": "Made", "checks": ["made"]}, checks={"made": {"command": command}})
    code, said = verify("--validate", "--json", "--contract", path, "--reference", "HEAD")
    assert (code, json.loads(said)["problems"]) == (1, [f"made: {problem}"])


def test_a_criterion_that_names_no_check_is_a_mistake(verify, project):
    commit(project, FILES)
    with pytest.raises(AxtuiError, match=r'no check "helth".*health'):
        verify("--contract", task(project, {"text": "Healthy", "checks": ["helth"]}))
