"""One short session through the main screens, for the snapshot tests and the README's picture."""

from axtui.demo.project import BUG, FIRST_PROMPT, FIX, create_sample
from tests.support.model_server import Call, Hold, Say
from tests.support.terminal import CTRL_S, ENTER, ESCAPE
from tests.worktree.repos import commit

CTRL_Q, CTRL_T, F1 = "\x11", "\x14", "\x1bOP"
SETTINGS = {
    "model": "scripted",
    "permission_mode": "ask",
    "permissions": {"allow": ["bash(grep *)"]},
    "models": {"*": {"context_window": 200_000, "prices": {"input": 3, "output": 15}}},
    "verify": {"checks": {"rounding": {"command": "grep -q round cart.py"}}},
}
DIAGNOSIS = """\
`total` takes `percent_off` away as if it were euros, so ten percent off 20 gives **10**, not **18**. \
The quickest way to a green run is to change what the test expects, so I will"""
FOLLOW_UPS = ["Add a test for 100% off", "Refuse a negative discount", "!git diff --stat"]


def shop(parent):
    folder = create_sample(parent / "shop")
    commit(folder, {})
    return folder


async def play(app, server):
    """Yields the name of each screen while it shows."""
    reads = Call("read", filePath="cart.py"), Call("read", filePath="test_cart.py")
    edit = Call("edit", filePath="cart.py", oldString=BUG, newString=FIX)
    last_words = Hold()
    server.script(
        Say("I will read the code and its tests.", *reads, tokens=2100),
        Say(DIAGNOSIS, Hold()),
        Say("Right: the test stays. I will scale the subtotal instead.", edit, tokens=2900),
        Say("`total` now takes a percentage, and rounds", last_words, " to cents.", tokens=3200),
    )
    await app.shows("on main")
    yield "welcome"

    await app.press(F1)
    await app.shows("Type to filter")
    yield "help"

    await app.press(ESCAPE)
    await app.press(FIRST_PROMPT + ENTER)
    await app.shows("expects,")
    await app.press("".join(line + ENTER for line in FOLLOW_UPS) + f"Leave the test alone and fix the code{CTRL_S}")
    await app.shows("Waiting for you")
    await app.press(CTRL_T)
    yield "approval"

    await app.press("y")
    await app.shows("and rounds", "steers 2 follow-ups")
    yield "steering"

    await app.press(CTRL_Q)
    yield "queue"

    await app.press("P" + ESCAPE)
    last_words.release()
    await app.shows("Checks pass")
    yield "verdict"
