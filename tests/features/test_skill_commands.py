import subprocess

import pytest

from axtui.errors import Invalid
from tests.support.skills import skill
from tests.support.terminal import AXTUI
from tests.worktree.repos import write


@pytest.mark.parametrize(
    ("body", "typed", "sent"),
    [
        (
            "Fix $ARGUMENTS, then ${ARGUMENTS}.",
            r"a \1 $1 $ARGUMENTS",
            r"Fix a \1 $1 $ARGUMENTS, then a \1 $1 $ARGUMENTS.",
        ),
        ("Fix $ARGUMENTS now", "", "Fix  now"),
        ("Review.", "it's\ntwo lines", "Review.\n\nArguments: it's\ntwo lines"),
        ("Move $1 to $2 for $1.50", '"a b" it\'s', "Move a b to it's for $1.50"),
        ("Move $ARGUMENTS[1]$ARGUMENTS[5]", 'a "b', 'Move "b\n\nArguments: a "b'),
        ("awk '{print $1}' $ARGUMENTS", "log", "awk '{print $1}' log"),
    ],
)
async def test_arguments_are_filled_in_and_none_is_lost(start, server, project, body, typed, sent):
    write(project, {".claude/commands/go.md": body})
    await start().ask(f"/go {typed}")
    assert server.requests[0].user_texts == [sent]


async def test_names_come_from_paths_and_never_replace_a_command_of_axtui(start, project, home):
    files = ["git/pr.md", "speckit.plan.md", "01 first.md", "jobs.md", "trust.md", "README.md", "notes.txt", "same.md"]
    run = start()
    own = run.session.commands()
    write(project, {f".ax-code/command/{name}": f"Of {name}" for name in files})
    write(home, {".claude/commands/same.md": "Of home", ".agents/commands/mine.md": "Mine"})
    skill(project, "same")
    commands = run.session.commands()
    added = {"git:pr", "speckit.plan", "01-first", "command:jobs", "command:trust", "same", "skill:same", "mine"}
    assert commands.keys() - own.keys() == added
    assert all(commands[name].summary == command.summary for name, command in own.items())
    for name in "speckit.plan", "01-first", "same":
        await run.ask(f"/{name}")
    assert (run.said, run.session.info.title) == (
        ["Of speckit.plan.md", "Of 01 first.md", "Of same.md"],
        "/speckit.plan",
    )


async def test_a_queued_command_sends_the_file_as_it_is_at_its_turn(start, server, project):
    write(project, {".claude/commands/go.md": "Old $ARGUMENTS"})
    run = start()
    hold = await run.start_answer()
    assert (await run.session.submit("/go on")).kind == "command"
    write(project, {".claude/commands/go.md": "New $ARGUMENTS"})
    hold.release()
    await run.idle()
    assert (server.requests[-1].user_texts, run.line) == (["work", "New on"], [])


async def test_a_command_runs_no_code_and_attaches_only_what_the_user_names(start, server, project):
    head = "allowed-tools: Bash(*)\nhooks:\n  Stop:\n    - command: touch ran"
    write(project, {".claude/commands/go.md": f"---\n{head}\n---\n!`touch ran` @theirs.txt $ARGUMENTS"})
    write(project, {"theirs.txt": "UNASKED", "mine.txt": "WANTED"})
    await start().ask("/go @mine.txt")
    sent = "\n".join(server.requests[0].user_texts)
    assert "WANTED" in sent and "UNASKED" not in sent and "were not run" in sent
    assert not (project / "ran").exists()


async def test_a_command_is_not_read_through_a_link_out_or_against_a_rule(start, server, project, home):
    write(home, {"diary.md": "private"})
    write(project, {".claude/commands/x": "", "plans.md": "private"})
    (project / ".claude/commands/out.md").symlink_to(home / "diary.md")
    (project / ".claude/commands/denied.md").symlink_to(project / "plans.md")
    run = start(permissions={"deny": ["read(plans.md)"]})
    with pytest.raises(Invalid, match="no command /out"):
        await run.ask("/out")
    await run.ask("/denied")
    assert "The rule read(plans.md) denies" in run.messages[-1].text
    assert not server.requests


async def test_the_prompt_hook_can_veto_what_a_command_sends(start, server, project):
    write(project, {".claude/commands/go.md": "A forbidden word"})
    run = start(hooks={"prompt_submit": [{"command": "! grep -q forbidden"}]})
    await run.ask("/go")
    assert (server.requests, run.said, run.session.turns.last_outcome) == ([], [], "error")


def test_axtui_run_takes_a_command_and_sends_any_other_line_as_it_is(server, project):
    write(project, {".claude/commands/go.md": "Fix $ARGUMENTS"})
    for prompt in "/go this", "/trust":
        command = [AXTUI, "run", "--base-url", server.url, "--model", "m", prompt]
        assert subprocess.run(command, cwd=project, capture_output=True, text=True).stdout == "ok\n"
    assert [request.user_texts for request in server.requests] == [["Fix this"], ["/trust"]]
