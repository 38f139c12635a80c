"""Where a stream is cut never shows, in what is parsed or in what is drawn."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axtui.providers.base import Reply
from axtui.ui.render.markdown import Document
from axtui.ui.theme import Palette, load_theme
from tests.providers.kit import DECODERS, said
from tests.support import model_streams
from tests.support.long_mode import LONG
from tests.support.model_server import Call, Say, Think

pytestmark = pytest.mark.timeout(0 if LONG else 90)
seeded = settings(max_examples=20_000 if LONG else 150, deadline=None, derandomize=not LONG, database=None)

WORDS = st.text(st.sampled_from('ab "\\\n\r:é你😀\u2028\x85\ufeff'), min_size=1, max_size=12)
MARKS = [
    *("\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "你好", "# ", "- ", "* ", "1. ", "> ", "---"),
    *("===", "```", "```py", "~~~", "`", "**", "_", "| a | b |", "|-|-|", "|", "[x] ", "[a](b)", "\\", "'''", "<p>"),
]
SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=30)


def cut(whole, sizes):
    start = turn = 0
    while start < len(whole):
        yield whole[start : (start := start + sizes[turn % len(sizes)])]
        turn += 1


@seeded
@given(st.sampled_from(list(DECODERS)), st.sampled_from([b"\n", b"\r\n", b"\r"]), WORDS, st.lists(WORDS), WORDS, SIZES)
def test_stream_parsing_ignores_chunk_boundaries(protocol, line_end, thought, words, command, sizes):
    call = Call("bash", command=command)
    request = SimpleNamespace(service=None, model="m", size=40, body={"model": "m", "messages": []})
    stream = b"".join(getattr(model_streams, protocol)(Say(Think(thought), *words, call), request))
    decoder = DECODERS[protocol](reply := Reply(), {})
    for chunk in cut(stream.replace(b"\n", line_end), sizes):
        decoder.feed(chunk)
    decoder.close()
    text = [("Text", "".join(words))] * bool(words)
    assert said(reply) == [("Reasoning", thought), *text, ("bash", call.arguments)]
    assert (reply.stop, reply.usage.input) == ("tool_calls", 10)


@seeded
@given(st.lists(st.sampled_from(MARKS), min_size=5, max_size=60).map("".join), SIZES, st.sampled_from([12, 60]))
def test_streamed_rendering_equals_one_shot_rendering(text, sizes, width):
    palette = Palette(load_theme("dark"))

    def drawn(document):
        return [line.row for block in document.whole() for line in block.lines(width, palette)]

    document, arrived = Document(), ""
    for chunk in cut(text, [size % 7 + 1 for size in sizes]):
        drawn(document.update(arrived := arrived + chunk, False))
    assert drawn(document.update(text, True)) == drawn(Document().update(text, True))
