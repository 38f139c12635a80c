"""kill -9 at random moments of a real client on a pty. AXTUI_LONG_TESTS=1 does it 500 times."""

import itertools
import os
import random
import sys
from contextlib import closing

import pytest

from axtui.paths import data_dir
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.queue_rows import QueueRows
from tests.support.long_mode import LONG
from tests.support.model_server import Call, Say
from tests.support.terminal import CTRL_S, ENTER

SESSIONS, KILLS = (100, 5) if LONG else (4, 5)
CONTENT = "a line of the file\n" * 5000


def stored_texts():
    with closing(Database(data_dir())) as database:
        assert database.query("PRAGMA integrity_check") == [("ok",)]
        [(session_id,)] = database.query("SELECT id FROM sessions")
        said = [message.text for message in MessageLog(database, session_id).since() if message.role == "user"]
        waiting = [row.payload.text for row in QueueRows(database, session_id).line() if not row.payload.message_id]
        pending = [body.decode().strip('"') for (body,) in database.query("SELECT body FROM corrections")]
    return [text for text in said + waiting + pending if text.startswith("typed")]


@pytest.mark.parametrize("seed", range(SESSIONS))
def test_nothing_acknowledged_is_lost_or_doubled(terminal, server, project, seed):
    chance, numbers, acknowledged = random.Random(seed), itertools.count(), []

    def step(request):
        number = next(numbers)
        work = [Call("write", filePath=f"{number}.txt", content=CONTENT), Call("bash", command=f"echo {number} >> ran")]
        return Say(*["words "] * 20, *(work if number % 3 else ()))

    server.script(*[step] * 5000)
    for life in range(KILLS):
        screen = terminal(*["--continue"] * bool(life)).ready()
        screen.send("\x03" * bool(life) + "\x0f")
        sent = []
        for _ in range(chance.randint(1, 4)):
            sent.append(f"typed{next(numbers)}x")
            # Keys are handled in order, so the echo of a later one acknowledges the text before it.
            mark = f"mark{next(numbers)}x"
            screen.send(f"\x15{sent[-1]}{chance.choice([ENTER, CTRL_S])}{mark}")
            screen.until(lambda mark=mark, screen=screen: mark.encode() in screen.output, mark)
        acknowledged += sent
        before = len(screen.output)
        screen.send(f"\x15typed{next(numbers)}x{chance.choice([ENTER, CTRL_S])}")
        frames = chance.choice([0, 1, 300, 1000])
        screen.until(lambda screen=screen, wanted=before + frames: len(screen.output) >= wanted)
        screen.close()

        texts = stored_texts()
        assert len(texts) == len(set(texts))
        assert set(acknowledged) <= set(texts)
        assert all(path.read_text() == CONTENT for path in project.glob("*.txt"))
        ran = (project / "ran").read_text().split() if (project / "ran").exists() else []
        assert len(ran) == len(set(ran))


DIES_HALFWAY = """
import os, axtui.tools.changes
def half(path, data):
    path.write_bytes(data[: len(data) // 2])
    os.kill(os.getpid(), 9)
axtui.tools.changes._overwrite = half
import axtui.__main__
"""


def test_a_hard_linked_file_that_was_half_written_comes_back_with_undo(terminal, server, project, tmp_path):
    (project / "a.txt").write_text(f"first\n{CONTENT}")
    os.link(project / "a.txt", other_name := tmp_path / "other name")
    server.script(Say(Call("edit", filePath="a.txt", oldString="first", newString="changed")))
    assert terminal("work", program=(sys.executable, "-c", DIES_HALFWAY)).exit_code() == -9
    assert len(other_name.read_text()) < len(CONTENT)
    assert [copy.read_text() for copy in data_dir().rglob("a.txt.*.recover")] == [f"first\n{CONTENT}"]

    screen = terminal("--continue").shows("outcome unknown")
    screen.send(f"/undo{ENTER}")
    screen.shows("a.txt", "enter").send(ENTER)
    screen.until(lambda: other_name.read_text() == f"first\n{CONTENT}", "the old content under both names")
