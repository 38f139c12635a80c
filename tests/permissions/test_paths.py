import re

import pytest

from axtui.errors import Invalid
from axtui.permissions.access import ReadPath, RunCommand, UseTool, WritePath


@pytest.fixture
def judge(project):
    def judge(policy, tool, name):
        return policy.judge(tool, [(WritePath if tool in ("edit", "write") else ReadPath)((project / name).resolve())])

    return judge


@pytest.mark.parametrize(
    ("mode", "actions"),
    [
        ("plan", "allow deny deny deny allow"),
        ("ask", "allow ask ask ask allow"),
        ("accept-edits", "allow allow ask ask allow"),
        ("full", "allow allow allow allow allow"),
    ],
)
def test_the_modes(policy, project, mode, actions):
    path, made = project / "a", policy()
    made.mode = mode
    accesses = ReadPath(path), WritePath(path), RunCommand("make"), UseTool(), UseTool(asks=False, changes=False)
    assert [made.judge("tool", [access]).action for access in accesses] == actions.split()


PROTECTED = [
    *(("read", name) for name in (".env", "src/.env.local", "prod.env", ".ENV", "link/notes", "..", "../a [b]*")),
    *(
        ("write", name)
        for name in (".env", ".git/config", ".GIT/x", "sub/.git/hooks/x", ".ax-code/axtui.json", "link/x")
    ),
    ("write", ".mcp.json"),
]


@pytest.mark.parametrize(("tool", "name"), PROTECTED)
def test_a_protected_place_asks_under_broad_rules_until_always_settles_it(policy, judge, tool, name):
    broad = [f"{tool}{pattern}" for tool in ("read", "edit") for pattern in ("", "(**)", "(/**)", "(**/*)", "(src/**)")]
    made = policy("accept-edits", allow=broad)
    decision = judge(made, tool, name)
    assert decision.action == "ask" and judge(policy("full"), tool, name).action == "allow"
    made.allow(decision.always)
    assert judge(made, tool, name).action == "allow"
    assert {judge(made, *other).action for other in PROTECTED if other != (tool, name)} == {"ask"}


@pytest.mark.parametrize("name", [".env.example", "a/.env.local.sample", "env.py", ".git/config", ".env/lib/a.py"])
def test_what_only_looks_protected_is_read(policy, judge, name):
    assert judge(policy(), "read", name).action == "allow"


def test_a_control_folder_is_protected_behind_a_link(policy, judge, project):
    (project / ".ax-code").symlink_to("src")
    assert judge(policy("accept-edits"), "write", "src/axtui.json").action == "ask"


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        ("src/**", "src/a/b", "src2/a"),
        ("src/*.py", "src/a.py", "src/a/b.py"),
        ("*.{pem,key}", "a/.b/c.pem", "a/pem"),
        ("private", "a/private/b", "privates"),
        ("./private/", "private/key", "a/private/b"),
        ("**/gen/**", "a/gen/b/c", "a/gens/b"),
        ("link/**", "../outside/notes", "notes"),
        ("~/notes/**", "{home}/notes/a", "notes/a"),
    ],
)
def test_path_patterns_allow_and_deny(policy, judge, home, pattern, covered, spared):
    covered = covered.format(home=home)
    allowing, denying = policy(allow=[f"edit({pattern})"]), policy("full", deny=[f"read({pattern})"])
    assert [judge(allowing, "write", name).action for name in (covered, spared)] == ["allow", "ask"]
    for tool in "read", "grep", "edit":
        assert [judge(denying, tool, name).action for name in (covered, spared)] == ["deny", "allow"]


def test_deny_beats_ask_which_beats_allow_and_plan_beats_allow(policy, judge):
    rules = {"allow": ["edit"], "ask": ["edit(src/**)"], "deny": ["write(src/a.py)"]}
    for mode in "ask", "full":
        decisions = [judge(policy(mode, **rules), "edit", name) for name in ("src/a.py", "src/b.py", "c")]
        assert [decision.action for decision in decisions] == ["deny", "ask", "allow"]
        assert "write(src/a.py)" in decisions[0].reason and not decisions[1].always
    assert judge(policy("plan", **rules), "edit", "c").action == "deny"


def test_always_for_an_edit_covers_its_folder_only(policy, judge):
    assert judge(policy(), "edit", "src/a.py").always == ("edit(src/**)",)
    assert judge(policy(), "edit", "README.md").always == ("edit(./README.md)",)


def test_only_the_logs_of_the_session_are_readable(policy, judge, tmp_path):
    scratch = tmp_path.resolve() / "scratch"
    assert policy().readable("grep", scratch / "a.log") and not policy().readable("read", scratch / "a.recover")
    assert judge(policy("accept-edits"), "write", scratch / "a.log").action == "ask"


def test_rules_for_other_tools(policy):
    made = policy(allow=["fetch(*.example.com)", "mcp__a__*"], deny=["bash_kill"])
    assert made.judge("fetch", [UseTool("docs.example.com")]).action == "allow"
    assert made.judge("fetch", [UseTool("example.org")]).always == ("fetch(example.org)",)
    assert made.judge("mcp__a__x", [UseTool()]).action == "allow"
    assert made.judge("mcp__b__x", [UseTool(detail="{}")]).always == ("mcp__b__x",)
    assert made.judge("bash_kill", []).action == "deny"


@pytest.mark.parametrize("rule", ["", "bash(ls", "bash()", "bash( )", "git status", "bash(a 'b)", "bash(curl * | sh)"])
def test_a_malformed_rule_is_named(policy, rule):
    with pytest.raises(Invalid, match=re.escape(f'"{rule}"')):
        policy(deny=[rule])
