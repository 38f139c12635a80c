"""The main screens, cell by cell. AXTUI_UPDATE_SNAPSHOTS=1 rewrites the files in snapshots/."""

import os
import re
import string
from pathlib import Path

import pytest

from tests.support import scenes

UPDATE = bool(os.environ.get("AXTUI_UPDATE_SNAPSHOTS"))
FOLDER = Path(__file__).with_name("snapshots")
# What depends on the clock, and what stands for it.
CLOCK = {r"\b(\d+ ms|\d+\.\d s)\b": "1 ms", r"\b\d+s\b": "0s", "[◓◑◒]": "◐"}


@pytest.fixture
def project(home):
    return scenes.shop(home)


def without_the_clock(cells):
    """The padding after a time takes up the change in its width."""
    for pattern, fixed in CLOCK.items():
        for found in reversed(list(re.finditer(pattern, "".join(character for character, _ in cells)))):
            cells[found.start() : found.end()] = [(character, cells[found.start()][1]) for character in fixed]
            if spare := len(found[0]) - len(fixed):
                gap = "".join(character for character, _ in cells).index("  ", found.start())
                cells[gap:gap] = [cells[gap]] * spare
    return cells


def picture(app):
    """The text, then the same grid with a letter for each cell's style, then what the letters mean."""
    strips = app.screen._compositor.render_strips()
    rows = [without_the_clock([(each, str(piece.style)) for piece in strip for each in piece.text]) for strip in strips]
    letters = dict(zip(dict.fromkeys(style for row in rows for _, style in row), string.ascii_letters, strict=False))
    text = ["".join(character for character, _ in row).rstrip() for row in rows]
    styles = [
        re.sub(r"(.)\1+", lambda run: f"{run[1]}{len(run[0])}", "".join(letters[s] for _, s in row)) for row in rows
    ]
    return "\n".join([*text, "", *styles, "", *(f"{letter}: {style}" for style, letter in letters.items()), ""])


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
async def test_the_main_screens(start, client, server, size, theme):
    app = await client(start(**scenes.SETTINGS, theme=theme), size)
    async for name in scenes.play(app, server):
        path = FOLDER / f"{name}-{size[0]}x{size[1]}-{theme}.txt"
        if UPDATE:
            app.redraw()
            await app.pilot.pause()
            path.write_text(picture(app), encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        try:
            await app.until(lambda expected=expected: picture(app) == expected)
        except AssertionError:
            assert picture(app) == expected, path.name
