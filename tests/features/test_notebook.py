import codecs
import json

import nbformat
import pytest

from tests.support.model_server import Call, Say


def notebook(minor=5):
    outputs = [
        {"name": "stdout", "output_type": "stream", "text": ["a\n" * 5000, "the end\n"]},
        {
            "data": {"image/png": "AAAA" * 500, "text/plain": ["<Figure>"]},
            "metadata": {},
            "output_type": "display_data",
        },
        {"ename": "KeyError", "evalue": "k", "output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m: k"]},
    ]
    cells = [
        {"attachments": {}, "cell_type": "markdown", "id": "intro", "metadata": {}, "source": ["# Café 你好"]},
        {"cell_type": "code", "execution_count": 7, "id": "plot", "metadata": {"tags": ["x"]}, "outputs": outputs},
    ]
    cells[1]["source"] = ["import x\n", "x.plot()"]
    for cell in cells if minor < 5 else ():
        del cell["id"]
    return {"cells": cells, "metadata": {"custom": 1.5}, "nbformat": 4, "nbformat_minor": minor}


def saved(content):
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()


def edit(mode, **more):
    return Call("notebook_edit", filePath="n.ipynb", mode=mode, **more)


READ = Call("read", filePath="n.ipynb")


def valid(path):
    content = json.loads(path.read_bytes())
    assert list(nbformat.validator.iter_validate(content)) == []
    return content


async def test_read_shows_cells_and_the_text_of_their_outputs(start, project):
    run = start()
    (project / "n.ipynb").write_bytes(saved(notebook()))
    await run.ask("work", Say(READ))
    text = run.results[0].output
    assert (
        "[Cell 1: markdown, id intro]\n# Café 你好\n\n[Cell 2: code, id plot]\nimport x\nx.plot()\n[Output]\na" in text
    )
    assert text.endswith("the end\n<Figure>\n[image/png not shown]\nKeyError: k")
    assert len(text) < 2500


@pytest.mark.parametrize("minor", [4, 5])
async def test_every_kind_of_change_leaves_a_valid_notebook(start, project, minor):
    run, path = start(), project / "n.ipynb"
    path.write_bytes(saved(notebook(minor)))
    await run.ask("work", Say(READ, edit("replace", cell=2, source="y = 1\r\nz = 2")))
    code = valid(path)["cells"][1]
    assert (code["source"], code["outputs"], code["execution_count"]) == (["y = 1\n", "z = 2"], [], None)
    assert code["metadata"] == {"tags": ["x"]}
    changes = [
        edit("replace", cell="intro" if minor == 5 else "1", source="was text", cellType="code"),
        edit("replace", cell="2", source="was code", cellType="markdown"),
        edit("insert", cell="0", source="top", cellType="raw"),
        edit("insert", source="end"),
        edit("insert", cell="2", source="gone"),
        edit("delete", cell="3"),
    ]
    await run.ask("more", Say(*changes))
    assert [(cell["cell_type"], *cell["source"]) for cell in valid(path)["cells"]] == [
        ("raw", "top"),
        ("code", "was text"),
        ("markdown", "was code"),
        ("code", "end"),
    ]


async def test_the_rest_of_the_file_stays_as_it_was_saved(start, project):
    run, path = start(), project / "n.ipynb"
    styles = [
        saved,
        lambda content: codecs.BOM_UTF8 + saved(content).replace(b"\n", b"\r\n"),
        lambda content: json.dumps(content, indent=2).encode(),
        lambda content: json.dumps(content, separators=(",", ":"), ensure_ascii=False).encode(),
    ]
    expected = notebook()
    expected["cells"][0]["source"] = ["né"]
    for style in styles:
        path.write_bytes(style(notebook()))
        await run.ask("work", Say(READ, edit("replace", cell="intro", source="né")))
        assert path.read_bytes() == style(expected)


async def test_a_mistake_names_its_cause_and_changes_nothing(start, project):
    run, path = start(), project / "n.ipynb"
    path.write_bytes(saved(notebook()))
    (project / "bad.ipynb").write_text("<<<<<<< HEAD\n{}")
    mistakes = [
        (edit("delete", cell="1"), "Read it first"),
        (READ, "2 cells"),
        (edit("delete", cell="3"), "from 1 to 2"),
        (edit("delete"), "no cell"),
        (edit("replace", cell="1"), "source"),
        (Call("read", filePath="bad.ipynb"), "<<<<<<< HEAD"),
        (Call("notebook_edit", filePath="bad.ipynb", mode="insert", source=""), "not JSON"),
        (Call("notebook_edit", filePath="a.py", mode="insert", source=""), "not an .ipynb"),
    ]
    await run.ask("work", Say(*(call for call, _ in mistakes)))
    for result, (_, cause) in zip(run.results, mistakes, strict=True):
        assert cause in result.output
    assert path.read_bytes() == saved(notebook())


async def test_an_insert_creates_a_notebook_after_an_approval_with_the_diff(start, server, project):
    run = start(permission_mode="ask")
    server.script(Say(edit("insert", source="print(1)")))
    await run.session.submit("work")
    approval = await run.approval()
    assert '+    "print(1)"' in approval.diff
    run.session.approvals.answer(approval.id, "once")
    await run.idle()
    assert valid(project / "n.ipynb")["cells"][0]["source"] == ["print(1)"]
