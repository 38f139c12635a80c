import base64
import os

import pytest

from axtui.errors import Invalid
from axtui.tools import read
from axtui.tools.attachments import load_attachment
from axtui.tools.base import ToolError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_file_reads_the_same_however_it_was_saved(call, project, codec, newline):
    (project / "a").write_bytes(f"één{newline}x\u2028y\x0cz{newline}".encode(codec))
    output = await call("read", filePath="a")
    assert output.text == "1\téén\n2\tx\u2028y\x0cz"
    assert output.data == {"kind": "text", "text": "één\nx\u2028y\x0cz", "truncated": False}
    assert load_attachment(project / "a").text.endswith("\néén\nx\u2028y\x0cz\n")


@pytest.mark.parametrize("streamed", [False, True])
async def test_following_the_offsets_gives_the_whole_file(call, project, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(read, "MAX_FILE_BYTES", 100)
    lines = [f"{number} " + "x" * (number % 90) for number in range(5000)]
    (project / "a").write_text("\n".join(lines))
    seen, offset = [], 1
    while True:
        output = await call("read", filePath="a", offset=offset)
        assert len(output.data["text"]) <= read.MAX_CHARACTERS
        seen += output.data["text"].split("\n")
        if not output.data["truncated"]:
            break
        offset = int(output.text.rpartition("offset ")[2].rstrip(".]"))
    assert seen == lines
    with pytest.raises(ToolError, match="past the end"):
        await call("read", filePath="a", offset=5001)


async def test_a_long_line_is_cut_and_the_next_keeps_its_number(call, project):
    (project / "a").write_text("x" * 1_000_000 + "\nnext\n")
    output = await call("read", filePath="a")
    assert len(output.text) < 2200 and "…\n2\tnext" in output.text and output.data["truncated"]


async def test_folders_empty_files_and_near_misses(call, project):
    (project / "sub").mkdir()
    (project / "readme.md").touch()
    assert (await call("read", filePath=".")).text == "readme.md\nsub/"
    assert (await call("read", filePath="readme.md")).text == "[Empty.]"
    with pytest.raises(ToolError, match=r"Similar: readme\.md"):
        await call("read", filePath="readme.mdx")


@pytest.mark.parametrize(
    ("kind", "data"), [("png", PNG), ("jpeg", b"\xff\xd8\xff\xe0"), ("gif", b"GIF89a\0"), ("webp", b"RIFF\n\0\0\0WEBP")]
)
async def test_an_image_is_known_by_its_content(call, project, kind, data):
    (project / "shot").write_bytes(data)
    for image in *(await call("read", filePath="shot")).images, load_attachment(project / "shot"):
        assert (image.media_type, base64.b64decode(image.base64)) == (f"image/{kind}", data)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("binary", "binary"),
        ("fifo", "pipe"),
        ("/dev/zero", "device"),
        ("huge.png", "Scale it down"),
        ("a\0", "(?i)nul"),
    ],
)
async def test_what_cannot_be_shown_is_refused_with_the_cause(call, project, name, cause):
    (project / "binary").write_bytes(b"\x7fELF\0\0")
    (project / "huge.png").write_bytes(PNG + bytes(4_000_000))
    os.mkfifo(project / "fifo")
    with pytest.raises(ToolError, match=cause):
        await call("read", filePath=name)
    with pytest.raises(Invalid, match=cause):
        load_attachment(project / name)


def test_an_attachment_is_named_synthetic_and_limited(project):
    (project / "a").write_text("hi")
    (project / "big").write_text("x" * 300_000)
    part = load_attachment(project / "a")
    assert part.synthetic and part.name == str(project / "a")
    for name, cause in ("big", "256 KB"), ("gone", "No such file"), (".", "folder"):
        with pytest.raises(Invalid, match=cause):
            load_attachment(project / name)


async def test_a_looping_link_does_not_hide_where_a_path_leads(workspace, project, tmp_path):
    (project / "loop").symlink_to("loop")
    (project / "out").symlink_to(tmp_path / "outside")
    assert workspace.resolve("loop/../out") == tmp_path.resolve() / "outside"
