import json

from tests.support.model_server import Say
from tests.support.terminal import ENTER, ESCAPE


async def test_new_rename_and_the_searchable_picker(start, client, server):
    run = start()
    app = await client(run)
    await run.ask("about parsers", Say("Parser answer."))
    await app.press(f"/rename Grammar work{ENTER}/new{ENTER}")
    await app.hides("Parser answer.")
    await app.press(f"about caches{ENTER}")
    await app.session.turns.idle()
    assert server.requests[-1].user_texts == ["about caches"]
    await app.press(f"/sessions{ENTER}gram{ENTER}")
    await app.shows("Parser answer.")
    assert app.session.id == run.session.id


async def test_fork_from_an_earlier_message(start, client, server):
    run = start()
    app = await client(run)
    for prompt in "alpha", "beta", "gamma":
        await run.ask(prompt)
    await app.press(f"/fork{ENTER}beta{ENTER}")
    assert app.draft == "beta"
    await app.press(f", changed{ENTER}")
    assert (await server.request(4)).user_texts == ["alpha", "beta, changed"]
    assert run.said == ["alpha", "beta", "gamma"]


async def test_export_never_replaces_a_file(start, client, project):
    run = start()
    app = await client(run)
    await run.ask("hello")
    await app.press(f"/export out.json{ENTER}")
    assert json.loads((project / "out.json").read_text())["messages"][0]["parts"][0]["text"] == "hello"
    await app.press(f"/export out.json{ENTER}")
    await app.shows("exists")


async def test_the_status_line_shows_context_tokens_and_cost_or_that_they_are_unknown(start, client, server):
    priced = {"context_window": 200_000, "prices": {"input": 1000, "output": 1000}}
    run = start(models={"priced": priced})
    app = await client(run)
    await run.ask("hello")
    await app.shows("of unknown", "cost unknown", "↑")
    server.pages["/v1/models"] = {"data": [{"id": "m"}, {"id": "priced"}]}
    await app.press(f"/model{ENTER}")
    await app.shows("priced")
    await app.press(f"pri{ENTER}/effort{ENTER}medium{ENTER}")
    await run.ask("again")
    await app.shows("priced · effort medium", "% of 200k", "$")
    await app.press(ESCAPE)
