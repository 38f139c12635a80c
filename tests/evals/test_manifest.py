import json
import shutil
from pathlib import Path

import pytest

from axtui.errors import Invalid
from axtui.evals.manifest import read_manifest

EXAMPLE = Path(__file__).parents[2] / "examples" / "eval" / "manifest.json"


def files(*paths):
    return [{"path": path, "content": ""} for path in paths]


@pytest.mark.parametrize("path", ["../x", "a/../../x", "/tmp/x", "..\\x", ".", "a/", "a\0", ".git/config", "a/.GIT/x"])
@pytest.mark.parametrize("key", ["files", "reference"])
def test_a_path_cannot_leave_the_fixture(manifest, key, path):
    with pytest.raises(Invalid, match=rf"tasks\.0\.{key}\.0\.path"):
        read_manifest(manifest({key: files(path)}))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arms": [{"name": "a"}]}, "exactly two arms"),
        ({"arms": [{"name": "a"}, {"name": "a"}]}, 'arm "a" appears 2 times'),
        ({"arms": [{"name": "a", "features": {"tail_reminder": True}}, {"name": "b"}]}, 'mean "tail_reminders"'),
        ({"arms": [{"name": "a", "toolProfile": "tiny"}, {"name": "b"}]}, "arms.0.toolProfile"),
        ({"timeoutMS": 5}, 'mean "timeoutMs"'),
        ({"repetitions": 0}, "repetitions"),
        ({"tasks": []}, "tasks"),
        ({"tasks": [{"id": "t", "prompt": "p", "files": [], "oracle": "x"}] * 2}, 'id "t" appears 2 times'),
        ({"command": "axtui --effort low"}, "command"),
        ({"task": {"prompt": " "}}, "prompt: must not be empty"),
        ({"task": {"oracle": {}}}, "a string of JavaScript"),
        ({"task": {"oracle": "\0"}}, "no NUL"),
        ({"task": {"files": files("a", "./a")}}, 'path "a" appears 2 times'),
        ({"task": {"reference": files("a.txt/b")}}, "both a file and a folder"),
        ({"task": {"files": [{"path": "a", "content": "\ud83d"}]}}, "content: has half of a surrogate pair"),
        ({"model": "m"}, "provider/model"),
        ({"command": ["/absent/axtui"]}, "not a program"),
        ({"command": ["git", "run"]}, 'Take "run" out'),
    ],
)
def test_a_mistake_is_named(manifest, evaluate, changes, cause):
    with pytest.raises(Invalid, match=cause):
        evaluate("validate", manifest(**changes))


def test_the_cohort_follows_the_meaning_and_not_the_spelling(manifest):
    path = manifest()
    cohort, written = read_manifest(path).cohort(), json.loads(path.read_text())
    respelled = json.dumps(dict(reversed(written.items())) | {"arms": {"old": {}, "new": {}}}, ensure_ascii=False)
    path.write_text(f"// ours\r\n{respelled[:-1]},}}", encoding="utf-8-sig")
    assert read_manifest(path).cohort() == cohort
    others = [{"runtimeRevision": "rev2"}, {"task": {"prompt": "other"}}, {"command": ["axtui"]}]
    assert len({cohort, *(read_manifest(manifest(**changes)).cohort() for changes in others)}) == 4


@pytest.mark.parametrize("verb", ["validate", "run"])
def test_an_oracle_that_cannot_tell_is_refused_before_any_attempt(manifest, evaluate, capfd, verb):
    def task(name, code, **more):
        return {"id": name, "prompt": "p", "files": [], "oracle": {"python": code}, **more}

    tasks = [task("lax", "pass"), task("odd", "exit(2)"), task("harsh", "assert 0, 'never'", reference=files("a"))]
    with pytest.raises(Invalid, match="wrong in 3 of 3 tasks"):
        evaluate(verb, manifest(tasks=tasks, command=["git"]))
    out, err = capfd.readouterr()
    assert out == ""
    assert "lax: the oracle must exit 1 on the untouched fixture, but exited 0" in err
    assert "odd: the oracle must exit 1 on the untouched fixture, but exited 2" in err
    assert "harsh: the oracle must exit 0 on the reference solution, but exited 1" in err
    assert "AssertionError: never" in err


def test_an_oracle_that_hangs_is_ended(manifest, evaluate, capfd):
    with pytest.raises(Invalid):
        evaluate("validate", manifest({"oracle": {"python": "import signal; signal.pause()"}}, timeoutMs=50))
    assert "did not finish within timeoutMs" in capfd.readouterr().err


@pytest.mark.skipif(not shutil.which("node"), reason="JavaScript oracles need Node")
def test_the_example_validates(evaluate):
    code, _, err = evaluate("validate", EXAMPLE)
    assert code == 0
    assert err.count("fails untouched, passes with its reference solution") == len(err.splitlines()) >= 10
