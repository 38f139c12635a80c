import pytest

from axtui.features.toolkit.questions import Questions
from tests.support.model_server import Call, Hold, Say
from tests.support.sessions import Latches

DOWN, TAB, ENTER, ESCAPE, CTRL_S, CTRL_T, F3 = "\x1b[B", "\t", "\r", "\x1b", "\x13", "\x14", "\x1bOR"
QUESTION = Call("question", question="Which [bold]colour?", options=["red", "blue"])
TASK = Call("task", description="Look around", prompt="the brief")


async def test_a_question_takes_no_key_until_the_user_turns_to_it(start, server, client):
    run = start()
    app = await client(run, size=(80, 24))
    server.script(Say(QUESTION), Say(QUESTION), Say(QUESTION))
    await app.press(f"work{ENTER}")
    await app.shows("The model asks", "Which [bold]colour?", "2. blue")
    await app.press(f"2 more{ENTER}")
    assert (run.line, len(run.session.feature(Questions).pending)) == ([("2 more", "queued")], 1)
    for number, keys in enumerate([DOWN, "1", "1 or green"], 1):
        await run.until(lambda: app.waiting)
        await app.press(f"{TAB}{keys}{ENTER}")
        await run.until(lambda number=number: len(run.results) == number)
    assert [result.data["answer"] for result in run.results] == ["blue", "red", "1 or green"]
    await app.shows("The user answered: 1 or green")
    assert app.draft == ""


async def test_a_half_typed_answer_outlives_the_dialog_and_the_question(start, server, client):
    run = start()
    app = await client(run)
    server.script(Say(QUESTION))
    await app.press(f"work{ENTER}")
    await app.shows("The model asks")
    for keys in f"{TAB}gre", ESCAPE, f"{TAB}en", ESCAPE, ESCAPE:
        await app.press(keys)
    await run.idle()
    assert app.draft == "green"


async def test_children_show_under_their_parent_live_and_resumed(start, server, client, project):
    run = start(Latches)
    app = await client(run)
    calls = [
        {"tool": "write", "parameters": {"filePath": "a.py", "content": "x = 1\n"}},
        {"tool": "look", "parameters": {"label": "one"}},
        {"tool": "change", "parameters": {"label": "two"}},
    ]
    server.script(Say(Call("batch", calls=calls)), Say("Finished."))
    await app.press(f"work{ENTER}")
    await app.shows(" ● batch write, look, change", "   ✓ write a.py", "   ● look label: one", "   ○ change label: two")
    run.session.feature(Latches).let_go("one", "two")
    await app.shows("✓ batch write, look, change  3 calls", "Finished.")
    await run.idle()

    def transcript():
        app.transcript.flush()
        return [line[:80].rstrip() for line in app.text.split("\n")[:20]]

    live = transcript()
    app.switch_to(run.session, close=False)
    assert transcript() == live
    assert app.text.count("x = 1") == 1
    await app.press(F3)
    app.transcript.flush()
    assert "[Call 1" not in app.text


async def test_a_subagent_is_opened_steered_left_and_read_later(start, server, client):
    run, hold = start(), Hold()
    app = await client(run, size=(80, 24))
    server.script(Say(TASK), Say("Thinking aloud", Hold()), Say("The report", hold), Say("All done."))
    await app.press(f"work{ENTER}")
    await app.shows("● task Look around", "opens it")
    await app.press(f"/tasks{ENTER}")
    await app.shows("Subagent Look around", "the brief", "Thinking aloud")
    await app.press(f"only tests{CTRL_S}")
    await app.shows("correction · applied", "The report")
    await app.press(f"/back{ENTER}")
    await app.shows("● task Look around")
    assert app.text.count("task Look around") == 1
    hold.release()
    await app.shows("✓ task Look around", "All done.")
    await app.press(f"/tasks{ENTER}{ENTER}")
    await app.shows("ended", "only tests")
    await app.press(f"more{ENTER}")
    await app.shows("This subagent has ended")
    assert (app.draft, len(server.requests)) == ("more", 4)


async def test_a_subagents_approval_shows_in_the_parent(start, server, client, project):
    run = start(permission_mode="ask")
    app = await client(run)
    server.script(Say(TASK), Say(Call("bash", command="touch made")))
    await app.press(f"work{ENTER}")
    await app.shows("Allow bash?", 'For the subagent "Look around"')
    await app.press(f"{CTRL_T}y")
    await run.idle()
    assert (project / "made").exists()


async def test_the_checklist_shows_where_the_work_is(start, client):
    run = start()
    states = ["completed"] * 20 + ["in_progress"] + ["pending"] * 9
    todos = [{"content": f"[item {number}]", "status": status} for number, status in enumerate(states)]
    await run.ask("work", Say(Call("todo", todos=todos)))
    app = await client(run)
    await app.shows("Checklist 20 of 30 done", "✓ [item 19]", "● [item 20]", "○ [item 21]")
    await app.pilot.resize_terminal(80, 24)
    await app.shows("Checklist 20 of 30 done  ● [item 20]")
    await app.press(f"/todo{ENTER}")
    await app.shows("✓ [item 0]")


async def test_jobs_shows_a_commands_output_and_ends_it(start, client):
    run = start()
    await run.ask("work", Say(Call("bash", command="echo $((6 * 7))th; cat", background=True)))
    app = await client(run, size=(80, 24))
    await app.press(f"/jobs{ENTER}")
    await app.shows("Background commands", "│ 42th", "end it")
    await app.press(ENTER + ENTER)
    await app.shows("job_1 has ended (killed)")
    assert run.session.workspace.jobs.get("job_1").state == "killed"


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
async def test_a_background_command_stays_in_sight_until_it_ends(start, client, size):
    run = start()
    app = await client(run, size=size)
    await run.ask("work", Say(Call("bash", command="read line", background=True)))
    await app.shows("Background 1 running")
    run.session.workspace.jobs.get("job_1").process.send(b"\n")
    await app.hides("Background 1 running")
