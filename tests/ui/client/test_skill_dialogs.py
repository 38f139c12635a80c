from axtui.features.skills.candidates import SkillCandidates
from tests.support.skills import CHECKS, FILES, called, skill, verified
from tests.support.terminal import ENTER, ESCAPE
from tests.worktree.repos import commit, write


async def choose(app, label):
    await app.click_on(label)
    await app.press(ENTER)


async def test_completion_and_the_list_show_commands_and_what_was_skipped(start, server, client, project):
    head = "description: Plans [bold]it\nargument-hint: <goal>"
    write(project, {".claude/commands/spec.plan.md": f"---\n{head}\n---\nPlan $ARGUMENTS"})
    write(project, {".claude/skills/bad/SKILL.md": "---\nname: bad"})
    skill(project, "pdf")
    app = await client(start())
    await app.press("/spec.p")
    await app.shows("/spec.plan <goal>", "Plans [bold]it")
    await app.press(f"{ENTER}a trip{ENTER}")
    assert (await server.request(1)).user_texts == ["Plan a trip"]
    await app.press(f"/skills{ENTER}")
    await app.shows("About pdf", "skipped")
    await app.press(f"pdf{ENTER}")
    assert app.draft == "/pdf "


async def test_nested_instructions_are_named_and_leave_the_output_in_view(start, client, project):
    write(project, {"pkg/AGENTS.md": "A rule.\n" * 20, "pkg/a.txt": "its content"})
    run = start()
    app = await client(run)
    await called(run, "bash", command="cat pkg/a.txt")
    await app.shows("loaded pkg/AGENTS.md", "its content")
    assert "A rule." not in app.text


async def test_from_evidence_to_a_promoted_skill(start, server, client, project):
    commit(project, FILES)
    run = start(verify={"checks": CHECKS})
    evidence, app = await verified(run), await client(run)
    await app.press(f"/evidence{ENTER}")
    await choose(app, evidence.partID)
    await app.shows(evidence.sessionID, evidence.messageID, evidence.partID, "Propose a skill")
    await app.press(f"{ENTER}Sum{ENTER}")
    await app.shows("lower-case letters")
    await app.press(f"\x15sum{ENTER}Adds{ENTER}Totals{ESCAPE}")
    await app.press(f" up{ENTER}{ENTER}One\nTwo{ENTER}")
    await app.shows("Proposed the skill sum")
    proposed = SkillCandidates(app.runtime).get("sum").proposal
    assert (proposed.description, proposed.applicability, proposed.procedure) == ("Adds up", "Totals", "One\nTwo")

    await app.press(f"/new{ENTER}")
    await app.press(f"/verify types{ENTER}")
    await app.session.turns.idle()
    await app.press(f"/evidence{ENTER}")
    await choose(app, "Validate a skill candidate")
    await app.press(ENTER)
    await app.shows("Validated the skill sum")
    await app.press(f"/skills{ENTER}{ENTER}")
    await app.shows("sum · validated", "Totals")
    await app.press(ENTER + ENTER)
    await app.shows("Promoted sum")
    assert len(server.requests) == 2
    await app.press(f"/sum{ENTER}")
    assert "One\nTwo" in (await server.request(3)).user_texts[0]


async def test_unfit_evidence_is_refused_before_anything_is_typed(start, client, project):
    commit(project, FILES)
    run = start(verify={"checks": CHECKS})
    await verified(run, "lint")
    app = await client(run)
    await app.press(f"/evidence{ENTER}")
    await choose(app, "Propose a skill")
    await app.shows("neither tests nor a type check")
    assert app.dialog is None
