import pytest

from axtui.errors import Invalid, NotFound
from axtui.events import QuestionAsked, QuestionSettled
from axtui.features.toolkit.questions import Questions
from tests.support.model_server import Call, Say


async def asked(run, *other_calls):
    run.server.script(Say(Call("question", question="Which?", options=["red", " blue", "red", ""]), *other_calls))
    await run.session.submit("work")
    return (await run.until(lambda: run.seen(QuestionAsked)))[0].question


async def test_the_turn_the_queue_and_later_writes_wait_for_the_answer(start, server, project):
    run = start()
    question = await asked(run, Call("write", filePath="a", content="x"))
    questions = run.session.feature(Questions)
    await run.session.submit("later")
    assert (question.text, question.options, questions.pending) == ("Which?", ["red", "blue"], [question])
    with pytest.raises(Invalid):
        questions.answer(question.id, " \n")
    assert (run.line, len(server.requests), list(project.iterdir())) == ([("later", "queued")], 1, [])
    questions.answer(question.id, "green, really")
    with pytest.raises(NotFound):
        questions.answer(question.id, "red")
    await run.idle()
    assert ("tool", "The user answered: green, really") in server.requests[1].turns
    assert (run.said, questions.pending) == (["work", "later"], [])


async def test_an_interrupt_closes_the_question(start):
    run = start()
    question = await asked(run)
    await run.session.interrupt()
    assert run.seen(QuestionSettled) == [QuestionSettled(question.id)]
    assert (run.results[0].status, run.session.feature(Questions).pending) == ("interrupted", [])


async def test_a_hurried_correction_stands_in_for_the_answer(start, server):
    run = start()
    await asked(run)
    await run.steer("never mind, use green")
    run.session.hurry()
    await run.idle()
    assert server.requests[1].turns[-1] == ("user", "never mind, use green")
    assert run.session.feature(Questions).pending == []


async def test_unattended_it_is_refused(start):
    run = start(attended=False)
    await run.ask("work", Say(Call("question", question="Which?")))
    assert (run.results[0].status, run.seen(QuestionAsked)) == ("refused", [])
