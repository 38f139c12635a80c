import pytest

from axtui.permissions.access import RunCommand, UseTool

ALLOWED = [
    f"bash({start} *)" for start in ("git status", "cd", "cat", "echo", "grep", "ls", "cp", "find", "printf", "[")
]


def judge(policy, line):
    return policy.judge("bash", [RunCommand(line)])


def actions(policy, lines):
    """The lines by the action that each gets."""
    found = {}
    for line in lines:
        found.setdefault(judge(policy, line).action, []).append(line)
    return found


def test_nothing_is_allowed_by_default(policy):
    assert list(actions(policy(), ["ls", "git status", "git log", "cd src", "echo hi", "x=1", "> a", "env"])) == ["ask"]


def test_chains_of_allowed_commands_run_unprompted(policy):
    lines = [
        "cd src && git status",
        "cd src && cat ../README.md | grep a 2>&1",
        "git status -s; ls *.md || echo 'no; rm x' # rm x",
        "'git' \"sta\"tus \\\n  --short > /dev/null",
        "(cd src; ls) && { echo $?; }",
        "if [ -f README.md ]; then cat < README.md; fi",
        "timeout -k 1 5 env nice -n 5 git status",
        "bash -c 'ls && git status'",
        "grep -rn /api/users src",
        "grep 'a$' README.md && echo \"costs 5$\"",
        "cat <<'EOF'\n$(rm x) `rm y`\nEOF",
        "cat <<EOF | grep a\nplain\nEOF",
        "cat .env.example .git/HEAD; echo .env /etc",
        "find . -name '*.py' -not -path './.git/*'",
    ]
    assert actions(policy(allow=ALLOWED), lines) == {"allow": lines}


RUNS_RM = [
    *(f"ls {joint} rm x" for joint in (";", "&&", "||", "|", "|&", "&", "\n")),
    *("echo $(rm x)", 'echo "`rm x`"', "cat <(rm x)", "A=$(rm x) ls", "ls > $(rm x)", "cat <<< $(rm x)"),
    *("echo ${a:-$(rm x)}", "cat <<EOF\n$(rm x)\nEOF", "cat <<EOF && rm x\na\nEOF", "[[ $(rm x) ]]"),
    *("(rm x)", "! rm x", "f() { rm x; }", "for a in b; do rm x; done", "case a in a) rm x;; esac"),
    *("\\rm x", "r''m x", "r\\\nm x", "/bin/rm x", "A=1 rm x", "> /dev/null rm x", "env 2> /dev/null rm x"),
    *("env -i A=1 rm x", "sudo -u root rm x", "timeout -s KILL 5 rm x", "nohup nice -n5 rm x", "time -p rm x"),
    *("command rm x", "exec rm x", "ls | xargs -0 -n 1 rm", "xargs -I{} rm {}", r"find . -exec rm {} \;"),
    *("bash -lc 'ls; rm x'", "sh -c \"bash -c 'rm x'\"", "eval 'rm x'", "trap 'rm x' EXIT", "busybox rm x"),
]
MAY_RUN_RM = [
    *("$A x", "$(echo rm) x", "{rm,x}", "$'\\x72m' x", "/bin/r? x", "echo 'rm x' | bash", "bash <<< 'rm x'"),
    *("cat <<EOF\n`rm x`\nEOF", "echo ${a:-`rm x`}", "echo `echo \\`rm x\\``", "ls\n\\rm x", "ls\n\\\nrm x"),
    *(
        "ls $(ls)\n\\rm x",
        "env -S 'rm x'",
        'bash -c "$A"',
        "watch rm x",
        "git -c alias.a='!rm x' a",
        "source <(echo rm x)",
        "ls '",
    ),
    *("echo 'rm x' | xargs -I{} sh -c {}", "echo rm x | xargs env", "time { rm x; }", "ls " + "$(" * 600 + ")" * 600),
]


@pytest.mark.parametrize("mode", ["ask", "full"])
def test_a_denied_command_is_found_wherever_it_stands(policy, mode):
    made = policy(mode, allow=["bash"], deny=["bash(rm *)"])
    assert actions(made, RUNS_RM) == {"deny": RUNS_RM}
    assert "allow" not in actions(made, MAY_RUN_RM)


def test_no_command_inherits_an_allow(policy):
    lines = [
        *RUNS_RM,
        *MAY_RUN_RM,
        *("git statuses", "./git status", "./env git status", "sudo git status", "git > /dev/null push status"),
        *("GIT_DIR=x git status", "env PATH=. git status", "PATH=.; git status", "export PATH=.; git status"),
        *("A=1 bash -c 'git status'", "printf -v PATH .; git status", "for PATH in .; do git status; done"),
        *("ls() { echo; }; ls", "cat $FILE", "cat ${HOME}/a", "cat {a,.env}", "ls | xargs cat", "echo $((a))"),
        *("echo a > README.md", "git status >> a", "ls &> a", "ls >& a", "cat <<EOF > a\nb\nEOF", "{ ls; } > a"),
        *("BASH_ENV=a bash -c ''", "cat /proc/self/cwd/a", "echo {PATH}>/dev/null; ls", "cat */*/*/*/a"),
        *("cd - && ls", "cd && ls", "while cd src; do cat a; done", "cd src; cat ../README.md/../../a"),
    ]
    assert actions(policy(allow=ALLOWED), lines) == {"ask": lines}


def test_full_mode_asks_only_where_a_rule_may_apply(policy):
    made = policy("full", deny=["bash(git push *)"])
    free = ["echo $HOME $(date)", 'git commit -m "$(cat a)"', "for a in b; do ls $a; done", "cat .env > ../a", "cd; ls"]
    unsure = ["git -C src push", "git $A", "git pus?"]
    assert actions(made, free + unsure) == {"allow": free, "ask": unsure}


def test_protected_places_ask_when_a_command_names_them_until_always(policy, outside, project):
    (project / "src/deep").symlink_to(outside)
    for line in [
        *("cat .env", "cat < .env", "cat .e*", "cd src && cat ../.env", "grep -f.env a", "grep --file=.env a"),
        *("git show HEAD:.env", "A=.env make", "cat ~/notes", "cat link/notes", "cd src && cat deep/notes"),
        *(f"ls {outside}", "cd ..", "echo a > ../b", "echo a >> .git/config", "cp a .git/hooks/b", "touch /absent"),
        *("cd .ax-code && echo a > b", "bash -c 'cat .env'", "cp a ../b", "echo > /dev/null a >link/x"),
    ]:
        made = policy("accept-edits", allow=["bash", "read", "edit(**)"])
        decision = judge(made, line)
        assert decision.action == "ask", line
        made.allow(decision.always)
        assert judge(made, line).action == "allow", line


def test_path_rules_hold_for_commands_in_full_mode(policy):
    made = policy("full", deny=["read(private/**)", "edit(README.md)"])
    denied = ["cat private/key", "cp a README.md", "cat p*/k*", "python private/key", "ls > README.md", "rm README.md"]
    unsure, free = ["cat $A", "python a.py README.md", "cd $A && cat key"], ["cat README.md", "echo $A private/key"]
    assert actions(made, denied + unsure + free) == {"deny": denied, "ask": unsure, "allow": free}


def test_plan_mode_runs_only_readers_whatever_is_allowed(policy):
    reading = ["git status", "cat README.md | grep a", "timeout 5 ls > /dev/null", "sed -n 1,5p README.md"]
    changing = [
        "touch a",
        "ls > a",
        "find . -delete",
        "git commit",
        "git diff --output=a",
        "sort -o a b",
        "sed -i s/a/b/ c",
    ]
    changing += [
        "find . $A",
        "./ls",
        "A=1 ls",
        "echo $(touch a)",
        "ls '",
        "rg --pre a b",
        "git -c a=b status",
        "sed -n 'w a' b",
    ]
    assert actions(policy("plan", allow=["bash", "edit"]), reading + changing) == {"allow": reading, "deny": changing}
    assert judge(policy("plan"), "ls").action == "ask"


def test_git_asks_in_a_bare_repository_that_came_with_the_project(policy, project):
    (project / "src/HEAD").write_text("ref: refs/heads/main\n")
    assert judge(policy(allow=ALLOWED), "git status").action == "allow"
    assert judge(policy(allow=ALLOWED), "cd src && git status").action == "ask"


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("git commit -m 'a b'", ["git commit *"]),
        ("cd src && npm run test -- a | tail -5", ["cd *", "npm run test *", "tail *"]),
        ("timeout 9 python -m pytest -q", ["python -m pytest *"]),
        ("CI=1 cargo test", ["CI=1 cargo test *"]),
        ("python3 -c 'print(1)'", ["python3 -c 'print(1)'"]),
        ("uv run python a.py", ["uv run python a.py"]),
        ("git -C src status", ["git -C src status"]),
        ("git push origin main", ["git push origin main"]),
        ("rm *.pyc", ["rm '*.pyc'"]),
        ("find . -name a", ["find . -name a"]),
    ],
)
def test_always_is_narrow_and_settles_the_call(policy, line, rules):
    made = policy()
    assert judge(made, line).always == tuple(f"bash({rule})" for rule in rules)
    made.allow(judge(made, line).always)
    assert judge(made, line).action == "allow" and judge(made, "rm a.py b.pyc").action == "ask"


def test_always_is_not_offered_where_it_would_not_help(policy):
    assert judge(policy(), "make && cat $A").always == ()


def test_input_to_a_job_is_judged_as_a_command(policy):
    def send(made, text):
        return made.judge("bash_input", [RunCommand(text), UseTool("bash")]).action

    assert send(policy("full", deny=["bash(rm *)"]), "rm x\n") == "deny"
    assert send(policy(allow=ALLOWED), "ls") == send(policy(allow=["bash_input"]), "ls") == "ask"
    assert send(policy(allow=[*ALLOWED, "bash_input"]), "ls") == "allow"
    assert send(policy("full", deny=["bash(rm *)"]), "r\\\n") == "ask"
    assert send(policy("plan", allow=[*ALLOWED, "bash_input"]), "ls") == "deny"


def test_a_file_name_cannot_become_an_option(policy, project):
    (project / "-delete").touch()
    assert judge(policy("plan", allow=ALLOWED), "find *").action == "ask"
    assert judge(policy("plan", allow=ALLOWED), "find ./R*").action == "allow"


@pytest.mark.parametrize(
    ("rule", "action"), [("Bash(git push *)", "deny"), ("bash(git\xa0push *)", "deny"), ("Bash(git push:*)", "ask")]
)
def test_a_deny_rule_that_was_copied_from_elsewhere_still_guards(policy, rule, action):
    made = policy("full", deny=[rule, "WebFetch"])
    assert actions(made, ["git push", "git push -f", "git log"]) == {
        action: ["git push", "git push -f"],
        "allow": ["git log"],
    }
    assert made.judge("webfetch", [UseTool("example.com")]).action == "deny"
