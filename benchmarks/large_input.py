"""One very large answer, diff, paste or command output, and how the keys answer meanwhile."""

import time
from functools import partial

from benchmarks import samples
from benchmarks.model import paced
from benchmarks.screen import COLUMNS, END, ROWS
from benchmarks.stage import sized, timed
from tests.support.model_server import Call, Hold, Say
from tests.support.terminal import CTRL_S, ENTER, ESCAPE

STREAM_SECONDS = 3
HURRY, UNFOLD, PAGE_UP = "\x07", "\x1b[13~", "\x1b[5~"


def without_screen(stage, *steps):
    stage.server.script(*steps)
    yield "`axtui run`, start to exit, ms", timed(lambda: stage.command("run", "work"), 1)
    for name, client in stage.clients():
        session = stage.wait(client.session.create()).id
        stage.turn(client, session)
        yield f"{name}: the turn, ms", timed(partial(stage.turn, client, session, *steps), 1)


def streamed(stage, text):
    """The stream is held open at its end, where a key has the most behind it."""

    def stream_to_end(screen):
        stage.server.script(Say(*paced(text, STREAM_SECONDS), end := Hold()))
        screen.opened().send("work" + ENTER)
        return screen.echoes(lambda _: not end.reached.is_set())

    with stage.screen() as screen:
        yield "Slowest key while it streams, ms", max(stream_to_end(screen))
        yield "ctrl+s to the next request, ms", stage.time_to_request(lambda: screen.send("fix" + CTRL_S))
        yield "Memory, MB", screen.megabytes()
    with stage.screen() as screen:
        stream_to_end(screen)
        yield "Esc until the turn has stopped, ms", stopped(screen)
        screen.rest()
        if text.count("\n") > ROWS or len(text) > ROWS * COLUMNS:
            yield "Scroll a page, ms", screen.time_to_rest(PAGE_UP)
    whole = Say(*[text[at : at + 200] for at in range(0, len(text), 200)], f"\n\n{END}")
    with stage.screen() as screen:
        stage.server.script(whole)
        yield "Screen: sent at full speed, until its end shows, ms", screen.opened().time_of_line("work", END)
    yield from without_screen(stage, whole)


def stopped(screen):
    """The composer's hint changes once the turn is over."""
    return screen.time_to("for a change", ESCAPE)


@sized(500_000)
def answer(stage, characters):
    """An answer, by characters"""
    return streamed(stage, samples.markdown(characters))


@sized(5_000)
def code_block(stage, lines):
    """One code block, by lines"""
    return streamed(stage, f"```python\n{samples.code(lines)}```")


@sized(2_000)
def table(stage, rows):
    """One table, by rows"""
    return streamed(stage, samples.table(rows))


@sized(1_000_000)
def long_line(stage, characters):
    """One line, by characters"""
    return streamed(stage, samples.line(characters))


@sized(10_000)
def diff(stage, lines):
    """A file rewritten, by lines of diff"""
    before = samples.code(lines // 2)
    after = "".join(f"{line}  # changed\n" for line in before.splitlines())
    (stage.project / "module.py").write_text(before)
    edit = Say(Call("edit", filePath="module.py", oldString=before, newString=after))
    with stage.screen() as screen:
        stage.server.script(Say(Call("read", filePath="module.py", limit=1)), edit, Say(END, end := Hold()))
        screen.opened().send("work" + ENTER)
        yield (
            "Slowest key while it is made and shown, ms",
            max(screen.echoes(lambda n: n < 9 or not end.reached.is_set())),
        )
        screen.send(UNFOLD)
        yield "Slowest key while it unfolds, ms", max(screen.echoes(lambda count: count < 9))
        yield "Esc until the turn has stopped, ms", stopped(screen)
        screen.rest()
        yield "Scroll a page, ms", screen.time_to_rest(PAGE_UP)


@sized(1_000_000)
def paste(stage, characters):
    """A paste, by characters"""
    pasted = f"\x1b[200~{samples.markdown(characters)}\x1b[201~"
    with stage.screen() as screen:
        yield "From its first byte to its chip, ms", screen.opened().time_to("pasted", pasted)
        yield "Slowest key after it, ms", max(screen.echoes(lambda count: count < 20))
        stage.server.script(Say("words", Hold()))
        yield "Enter to request, ms", stage.time_to_request(lambda: screen.send(ENTER))
        yield "Slowest key after that, ms", max(screen.echoes(lambda count: count < 20))
        yield "Esc until the turn has stopped, ms", stopped(screen)


@sized(1_000)
def command_output(stage, megabytes):
    """A command's output, by MB"""
    flood = f"yes '{samples.code(1, 100).strip().replace(chr(39), '')} and more output'"
    run = Say(Call("bash", command=f"{flood} | head -c {megabytes}000000"))
    with stage.screen() as screen:
        before = screen.opened().megabytes()
        stage.server.script(run, Say(END, end := Hold()))
        screen.send("work" + ENTER)
        yield "Slowest key while it runs, ms", max(screen.echoes(lambda _: not end.reached.is_set()))
        yield "Memory added, MB", screen.megabytes() - before
        stopped(screen)
        for label, act in {
            "ctrl+s and hurry to the next request, ms": lambda: stage.time_to_request(
                lambda: screen.send("fix" + CTRL_S + HURRY)
            ),
            "Esc until the turn has stopped, ms": lambda: stopped(screen),
        }.items():
            stage.server.script(Say(Call("bash", command=flood)))
            screen.time_of_line("work", "more output")
            time.sleep(min(2, megabytes / 1000))
            yield label, act()
            time.sleep(0.2)
    yield from without_screen(stage, run)


BENCHMARKS = [answer, code_block, table, long_line, diff, paste, command_output]
