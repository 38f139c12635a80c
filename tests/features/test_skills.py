import os
import subprocess
import sys

import pytest

from axtui.errors import Invalid
from axtui.features.skills import catalogue, front_matter, texts
from axtui.features.skills.feature import Skills
from tests.support.model_server import Call, Hold, Say
from tests.support.skills import called, skill, warnings
from tests.worktree.repos import write


def names(run):
    return [entry.name for entry in run.session.feature(Skills).entries()]


async def test_descriptions_are_in_the_prompt_and_bodies_load_on_demand(start, server, project, home):
    for number, place in enumerate((".ax-code/skill", ".agents/skills", ".claude/skills")):
        skill(project, f"ours{number}", place=place)
        skill(home, f"mine{number}", f"Body {number}.", place=place)
    result = await called(start(permission_mode="plan"), "skill", name="mine1")
    first, second = server.requests
    assert all(f"- {whose}{n}: About {whose}{n}" in first.system for whose in ("ours", "mine") for n in range(3))
    assert b"Body 1" not in first.raw
    assert (second.turns[-1], result.lane) == (("tool", "Body 1."), "shared")


async def test_the_nearest_skill_of_a_name_wins(start, project, home):
    (project.parent / ".git").mkdir()
    for base, body in (home, "home"), (project.parent, "root"):
        skill(base, "a", body)
        skill(base, "group/b", body, "name: b")
    skill(project, "a", "folder")
    run = start()
    assert [(await called(run, "skill", name=name)).output for name in "ab"] == ["folder", "root"]
    assert not warnings(run)


@pytest.mark.parametrize(
    ("head", "description"),
    [
        ("description: Use when: a test fails. Example: x", "Use when: a test fails. Example: x"),
        ("description: >-\n  Folded over\n  two lines\nlicense: MIT", "Folded over two lines"),
        ("description: |\n  Kept: as\n  a block\nargument-hint: [a] [b]", "Kept: as a block"),
        ("description: Plain and\n  continued: here", "Plain and continued: here"),
        ('description: "Say \\"hi\\": twice"\nbad: {', 'Say "hi": twice'),
        ("description: 'It''s'  # why\nmetadata:\n  description: inner\ntools:\n- Read", "It's"),
        ('description: "Review" a change', '"Review" a change'),
        ("description: [WIP]", "[WIP]"),
        ("description: `make` it", "`make` it"),
        ("description: Closes bug #12", "Closes bug #12"),
        ("description: >-\n\tBy tab\nname: x", "By tab"),
        ("description: no", "no"),
        ("description:\tTabbed 日本語", "Tabbed 日本語"),
        ("  name: x\n  Description: Indented: too", "Indented: too"),
        ("description: !!python/object/apply:os.getcwd x", "x"),
        pytest.param("description: Deep\nx: " + "[" * 600, "Deep", id="deep"),
    ],
)
def test_front_matter_as_people_write_it(head, description):
    fields, body = front_matter.split(f"<!-- generated\n-->\n\n--- \n{head}\n---\nBody\n\n---\nMore\n")
    assert (fields["description"], body) == (description, "Body\n\n---\nMore")


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
async def test_a_file_saved_on_another_system_gives_the_same(start, server, project, encoding, ending):
    text = "---\nname: café\ndescription: Brews\n---\nOne\nTwo\n".replace("\n", ending)
    write(project, {".claude/skills/x/SKILL.md": text.encode(encoding)})
    assert (await called(start(), "skill", name="café")).output == "One\nTwo"
    assert server.requests[0].system.endswith("- café: Brews")


async def test_the_folder_and_the_first_line_stand_in_for_missing_fields(start, server, project):
    write(project, {".claude/skills/bare one/skill.md": "# Does a thing\nBody"})
    skill(project, "pdf", head="name: PDF Processing\ndescription: Reads them.\nwhen_to_use: For forms.")
    await start().ask()
    assert server.requests[0].system.endswith("- bare-one: Does a thing\n- pdf: Reads them. For forms.")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("---\nname: x\nBody", "no closing ---"),
        ("---\njust words\n---\nBody", "no `key: value` line"),
        ("\n", "it is empty"),
        (b"\0\1", "not text"),
        pytest.param("x" * 256_001, "over 256 KB", id="large"),
        pytest.param(f"---\nx: {'y' * 16_000}\n---\nBody", "longer than 16,000", id="long-head"),
        ("---\nname: good\n---\nBody", "the name good is taken"),
        (None, "not a regular file"),
    ],
)
async def test_a_broken_skill_is_named_once_and_the_rest_load(start, server, project, content, reason):
    skill(project, "good")
    broken = skill(project, "worse") / "SKILL.md"
    broken.unlink()
    write(project, {broken: content}) if content else os.mkfifo(broken)
    run = start()
    await run.ask()
    await run.ask()
    (warning,) = warnings(run)
    assert str(broken) in warning and reason in warning
    assert server.requests[-1].system.endswith("start:\n- good: About good")


async def test_the_prompt_changes_only_with_the_list_and_only_between_generations(start, server, project):
    skill(project, "a")
    run, hold = start(), Hold()
    await run.ask()
    skill(project, "a", "A new body for $ARGUMENTS.")
    server.script(Say("wait", hold, Call("skill", name="a")))
    await run.session.submit("again")
    await run.streamed("wait")
    skill(project, "b")
    hold.release()
    await run.idle()
    assert run.results[0].output == "A new body for $ARGUMENTS."
    assert len({(request.system, tuple(request.tools)) for request in server.requests}) == 1
    await run.ask()
    assert server.requests[-1].system == server.requests[0].system + "\n- b: About b"


async def test_long_descriptions_are_cut_and_share_the_room(start, server, project, monkeypatch):
    skill(project, "long", head="description: " + "x" * 2000)
    skill(project, "short")
    run = start()
    await run.ask()
    assert f"- long: {'x' * 1023}…\n" in server.requests[-1].system
    monkeypatch.setattr(texts, "LISTING_CHARACTERS", 31)
    await run.ask()
    assert server.requests[-1].system.endswith(f"- long: {'x' * 19}…\n- short: About short")


async def test_the_search_is_bounded(start, project, monkeypatch):
    for name in "a", "a/inner", "1/2/3/deep", "1/2/3/4/deeper", "node_modules/theirs":
        skill(project, name, head="")
    (project / ".claude/skills/1/loop").symlink_to("..")
    run = start()
    assert (names(run), warnings(run)) == (["a", "deep"], [])
    monkeypatch.setattr(catalogue, "MAX_PER_PLACE", 2)
    write(project, {f".claude/commands/{name}.md": "Go" for name in "xyz"})
    assert names(run) == ["x", "y", "a"]
    assert "only its first 2 commands" in warnings(run)[0]


async def test_supporting_files_in_the_home_folder_need_no_approval(start, home):
    folder = skill(home, "pdf", "See ref/forms.md and ${CLAUDE_SKILL_DIR}/fill.py")
    write(folder, {"ref/forms.md": "one\ntwo\n", "fill.py": "", ".env": "KEY=private"})
    write(home, {"diary.md": "private"})
    run = start(attended=False, permission_mode="ask")
    loaded = (await called(run, "skill", name="pdf")).output
    assert f"and {folder}/fill.py" in loaded and "holds: fill.py, ref/forms.md." in loaded
    assert (await called(run, "skill", name="pdf", file="ref/forms.md", offset=2)).output == "2\ttwo"
    for file in ".env", "../../../diary.md", str(home / "diary.md"):
        result = await called(run, "skill", name="pdf", file=file)
        assert result.status != "ok" and "private" not in result.output


async def test_a_skill_of_your_own_may_be_a_link(start, home, tmp_path):
    kept = skill(tmp_path, "kept", "From dotfiles.")
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/kept").symlink_to(kept)
    run = start(attended=False, permission_mode="ask")
    assert (await called(run, "skill", name="kept")).output == "From dotfiles."


@pytest.mark.parametrize("linked", [".claude", ".claude/skills", ".claude/skills/out", ".claude/skills/out/SKILL.md"])
async def test_a_link_out_of_the_repository_waits_for_trust(start, server, project, tmp_path, linked):
    skill(tmp_path / "elsewhere", "out", head="description: SECRET")
    (project / linked).parent.mkdir(parents=True, exist_ok=True)
    (project / linked).symlink_to(tmp_path / "elsewhere" / linked)
    run = start()
    await run.ask()
    assert b"SECRET" not in server.requests[0].raw
    assert "a link out of the repository" in warnings(run)[0]
    run.session.runtime.set_trusted(True)
    assert names(run) == ["out"]


async def test_links_inside_the_repository_lead_only_to_markdown(start, server, project, home):
    folder = skill(project, "shared", place=".agents/skills")
    write(project, {".env": "SECRET", ".claude/skills/env/x": ""})
    write(home, {"notes.md": "SECRET"})
    (project / ".claude/skills/shared").symlink_to(folder)
    (project / ".claude/skills/env/SKILL.md").symlink_to(project / ".env")
    (folder / "notes.md").symlink_to(home / "notes.md")
    run = start()
    assert "a link out of the repository" in (await called(run, "skill", name="shared", file="notes.md")).output
    assert (names(run), "other than Markdown" in warnings(run)[0]) == (["shared"], True)
    assert not any(b"SECRET" in request.raw for request in server.requests)


async def test_who_may_start_a_skill(start, server, project):
    skill(project, "deploy", "Ship $ARGUMENTS", "description: Ships\ndisable-model-invocation: true")
    skill(project, "lore", head="description: Background\nuser-invocable: false")
    run = start()
    assert (await called(run, "skill", name="deploy")).output == "Only the user can start the skill deploy."
    assert 'did you mean "lore"' in (await called(run, "skill", name="lor")).output
    assert "Ships" not in server.requests[0].system
    await run.ask("/deploy v2")
    assert run.said[-1] == "Use the skill deploy:\n\nShip v2"
    with pytest.raises(Invalid, match="no command /lore"):
        await run.ask("/lore")


@pytest.mark.parametrize("rule", ["skill(b)", "read(.claude/skills/b)"])
async def test_a_denied_skill_is_neither_listed_nor_loaded(start, server, project, rule):
    skill(project, "a")
    skill(project, "b")
    assert (await called(start(permissions={"deny": [rule]}), "skill", name="b")).status == "refused"
    assert server.requests[0].system.endswith("- a: About a")


async def test_the_core_profile_has_no_list_and_no_tool(start, server, project):
    skill(project, "a")
    await start(tool_profile="core").ask()
    assert "About a" not in server.requests[0].system and "skill" not in server.requests[0].tools


def test_without_skills_nothing_of_them_is_loaded_or_sent(project, server):
    script = "import sys, axtui.ui.actions, axtui.cli\ntry: axtui.cli.main()\nfinally: print(*sys.modules)"
    arguments = ["run", "--base-url", server.url, "--model", "m", "hello"]
    printed = subprocess.run([sys.executable, "-c", script, *arguments], cwd=project, capture_output=True, text=True)
    loaded = {name for name in printed.stdout.split() if name.startswith(("yaml", "axtui.features.skills."))}
    assert loaded == {"axtui.features.skills.feature", "axtui.features.skills.places"}
    assert "skill" not in server.requests[0].tools
