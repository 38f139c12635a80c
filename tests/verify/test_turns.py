"""Ordinary turns: what runs, what is said, and what the queue does."""

import json

import pytest

from axtui.events import ApprovalAsked, Notice
from axtui.worktree import Worktree
from tests.support.model_server import Call, Hold, Say
from tests.support.sessions import BlockedCommand
from tests.verify.kit import CHECKED, HEALTH, WEAKER, creates, notes, puts, reason, runs, verification
from tests.worktree.repos import commit, write

PASSED = "Checks pass (health); no criteria were set"
BREAK = puts("state.txt", "broken")


async def test_a_turn_that_changed_files_gets_one_line_under_its_answer(checked, server):
    run = checked()
    await run.ask("work", creates("new.txt"), Say("Done."))
    assert [message.text for message in run.messages[-2:]] == ["Done.", PASSED]
    await run.ask("and?", Say("Nothing."))
    assert (notes(run), runs(run)) == ([PASSED], ["pass"])
    assert b"Checks pass" not in server.requests[-1].raw


async def test_a_turn_that_changed_nothing_runs_nothing(checked):
    run = checked()
    await run.ask("work", puts("state.txt", "other"), puts("state.txt", "fine\n"), Say("All tests pass."))
    assert (notes(run), runs(run), await reason(run)) == ([], [], "UNVERIFIED")


async def test_neither_the_models_words_nor_its_own_run_of_the_command_are_evidence(checked):
    run = checked(verify=CHECKED | {"auto": False})
    await run.ask("work", creates("new.txt"), Say(Call("bash", command=HEALTH)), Say("Verified: 412 passed."))
    assert (notes(run), runs(run)) == ([], [])
    assert (await verification(run).verdict()).cause == "automatic checks are off; /verify runs them"
    await run.ask("/verify")
    assert notes(run) == [PASSED]


async def test_a_turn_looks_at_the_files_only_when_it_must(checked, monkeypatch):
    run, taken, snapshot = checked(), [], Worktree.snapshot
    monkeypatch.setattr(Worktree, "snapshot", lambda self: taken.append(1) or snapshot(self))
    await run.ask("work", creates("new.txt"))
    await run.ask("talk")
    await run.session.runtime.aclose()
    assert len(taken) == 5  # before the turn, after it, around the check, and for the verdict


async def test_only_the_turns_own_diff_is_reviewed_and_new_tests_are_named(checked, project):
    run = checked()
    write(project, {"tests/test_a.py": WEAKER})
    await run.ask("work", puts("tests/test_b.py", "def test_b():\n    assert 2\n"))
    assert notes(run) == [f"{PASSED} · new tests: test_b"]


async def test_a_subagents_changes_are_the_turns(checked):
    run = checked()
    await run.ask("work", Say(Call("task", description="d", prompt="p")), BREAK)
    assert notes(run) == ["Rework required: health: exit 1"]
    assert [result.name for result in run.results] == ["task", "verify_project"]


@pytest.mark.parametrize("in_git", [True, False])
async def test_a_folder_without_checks_gets_a_calm_answer(start, project, in_git):
    if in_git:
        commit(project)
    run = start()
    await run.ask("work", creates("new.txt"))
    assert (notes(run), run.messages[-1].level) == (["Unverified: this project has no checks"], "info")
    assert not run.seen(Notice)


async def test_an_edit_from_outside_is_stale_and_evidence_serves_a_later_session(checked, project):
    run = checked()
    await run.ask("work", creates("new.txt"))
    write(project, {"new.txt": "edited"})
    assert await reason(run) == "UNVERIFIED"
    write(project, {"new.txt": "new"})
    assert (await reason(run), await reason(checked())) == ("ACCEPTED", "ACCEPTED")


async def answered(run, choice, *steps):
    count = len(run.seen(ApprovalAsked))
    run.server.script(*steps)
    await run.session.submit("work")
    approval = await run.approval(count + 1)
    run.session.approvals.answer(approval.id, choice)
    await run.idle()
    return approval


async def test_it_asks_once_and_again_when_the_definition_behind_the_command_changes(checked, project):
    write(project, {"check.sh": "true"})
    run = checked(permission_mode="accept-edits", verify={"checks": {"health": {"command": "sh check.sh"}}})
    assert (await answered(run, "always", creates("a"))).subject == "sh check.sh"
    await run.ask("more", creates("b"))
    assert (len(run.seen(ApprovalAsked)), runs(run)) == (1, ["pass", "pass"])
    write(project, {"check.sh": "touch ran"})
    assert "The definition of health has changed" in (await answered(run, "refuse", creates("c"))).subject
    assert not (project / "ran").exists()


async def test_declined_checks_are_not_asked_about_again(checked):
    run = checked(permission_mode="accept-edits", verify={"checks": {"health": {"command": "sh -c true"}}})
    await answered(run, "refuse", creates("a"))
    await run.ask("more", creates("b"))
    assert len(run.seen(ApprovalAsked)) == 1 and runs(run) == []
    assert all(note.startswith("Unverified: the checks were declined") for note in notes(run)) and notes(run)


async def held_in_its_check(checked, tmp_path):
    waiting = BlockedCommand(tmp_path)
    run = checked(verify={"checks": {"health": {"command": f"test -e second || {{ {waiting.command}; }}"}}})
    run.server.script(creates("first"), Say("Done."))
    await run.session.submit("work")
    await waiting.started()
    return run, waiting


async def test_an_interrupt_stops_the_checks_and_leaves_no_evidence(checked, tmp_path):
    run, waiting = await held_in_its_check(checked, tmp_path)
    await run.session.interrupt()
    await waiting.ended()
    assert (runs(run), await reason(run)) == ([], "UNVERIFIED")


async def test_a_correction_cancels_the_checks_and_extends_the_generation(checked, tmp_path, server):
    run, waiting = await held_in_its_check(checked, tmp_path)
    server.script(creates("second"), Say("Both done."))
    await run.steer("also the second")
    await waiting.ended()
    await run.idle()
    assert (runs(run), notes(run)) == (["pass"], [PASSED])
    assert len({message.generation for message in run.messages if message.role == "assistant"}) == 1


async def with_one_queued(run, *steps):
    """Whether the row behind that turn was held back."""
    hold = Hold()
    run.server.script(*steps, Say("Done.", hold))
    await run.session.submit("work")
    await run.session.submit("next")
    hold.release()
    await run.idle()
    return run.line == [("next", "paused")]


@pytest.mark.parametrize(
    ("step", "why"),
    [(BREAK, "health failed"), (puts("tests/test_a.py", WEAKER), "tests/test_a.py: assertion removed or changed")],
)
async def test_a_new_failure_or_blocker_pauses_the_queue_and_says_why(checked, step, why):
    run = checked()
    assert await with_one_queued(run, step)
    assert notes(run)[-1].startswith(f"The queue is paused: {why}")


@pytest.mark.parametrize(
    "settings",
    [{"verify": {}}, {"verify": CHECKED | {"auto": False}}, {"permissions": {"deny": ["bash(grep *)"]}}],
    ids=["absent", "off", "denied"],
)
async def test_checks_that_do_not_run_do_not_pause_it(checked, settings):
    run = checked(**settings)
    assert not await with_one_queued(run, BREAK) and "next" in run.said and runs(run) == []


async def test_a_failure_from_before_the_turn_is_shown_as_such_and_does_not_pause_it(checked, project):
    run = checked()
    write(project, {"state.txt": "broken"})
    await run.ask("/verify")
    assert not await with_one_queued(run, creates("new.txt"))
    assert notes(run)[-1] == "Rework required: health: exit 1 (pre-existing)"
    assert await with_one_queued(run, puts("state.txt", "broken in another way"))


async def test_a_weakened_test_blocks_later_turns_until_it_is_approved(checked):
    run = checked()
    await run.ask("work", puts("tests/test_a.py", WEAKER))
    assert not await with_one_queued(run, creates("new.txt"))
    assert await reason(run) == "HAND_BACK_TO_HUMAN"
    verification(run).desk.grant(verification(run).latest.facts.blockers[0].key, "approved")
    assert await reason(run) == "ACCEPTED"


async def test_the_tool_runs_only_defined_checks_and_its_run_is_not_repeated(checked):
    run = checked()
    calls = [Call("verify_project", checks=["true"]), Call("verify_project", command="true"), Call("verify_project")]
    await run.ask("work", BREAK, Say(*calls))
    unknown, invented, real = run.results[1:4]
    assert 'There is no check "true"' in unknown.output and invented.status == "error"
    assert (real.lane, real.status, "<output>\nbroken\n" in real.output) == ("exclusive", "error", True)
    assert (runs(run), notes(run)) == (["fail"], ["Rework required: health: exit 1"])
    (reference,) = verification(run).desk.references.all()
    message = next(each for each in run.messages if each.id == reference.message_id)
    assert (reference.session_id, reference.part_id) == (run.session.id, message.parts[0].id)


async def test_a_release_check_that_is_known_to_fail_is_not_green(checked):
    run = checked(verify={"checks": CHECKED["checks"] | {"slow": {"command": "false", "tier": "release"}}})
    await run.ask("/verify")
    await run.ask("/verify release")
    assert (notes(run)[0][:11], await reason(run)) == ("Checks pass", "REWORK_REQUIRED")


async def test_a_secret_that_the_model_read_blocks_a_green_turn(checked, project):
    commit(project, {".gitignore": ".env\n", ".env": "TOKEN=abc\n"})
    run = checked()
    await run.ask("work", Say(Call("bash", command="cat .env")), creates("new.txt"))
    assert notes(run) == ["Blocked by authority: the model read the secret .env · passed: health"]


async def test_a_reviewer_is_probabilistic_goes_stale_and_never_overrides_a_failure(checked, server):
    run = checked(verify=CHECKED | {"reviewer": {"enabled": True}})
    await run.ask("work", creates("new.txt"), Say("Done."), Say("PASS. It adds the file."))
    assert notes(run) == [f"{PASSED}; a model review (probabilistic) agrees"]
    assert "+new" in server.requests[-1].user_texts[0]
    run.session.runtime.flags["verify"]["reviewer"]["instructions"] = "Be strict."
    run.session.runtime.reload_settings()
    assert "the model review is stale" in (await verification(run).verdict()).cause
    await run.ask("/verify", Say("UNKNOWN"))
    assert await reason(run) == "HAND_BACK_TO_HUMAN"
    await run.ask("work", BREAK, Say("Done."), Say("PASS"))
    assert await reason(run) == "REWORK_REQUIRED"


async def test_an_untrusted_folders_own_checks_do_not_run_even_in_full_mode(start, project):
    commit(project, {".ax-code/axtui.json": json.dumps({"verify": {"checks": {"x": {"command": "touch ran"}}}})})
    run = start()
    await run.ask("work", creates("a"))
    await run.ask("/verify")
    assert not (project / "ran").exists() and "until you trust it" in notes(run)[-1]
    run.session.runtime.set_trusted(True)
    await run.ask("/verify")
    assert (project / "ran").exists()
