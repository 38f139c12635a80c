"""Text of the kinds that models write, cut from Python's own standard library so that it is nothing we tuned to."""

import functools
import inspect
import sysconfig
from pathlib import Path


@functools.cache
def source_lines():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = (line for file in files for line in file.read_text(errors="replace").splitlines())
    return [line for line in lines if line.isascii() and line.isprintable() and "```" not in line]


def code(count, start=0):
    lines = source_lines()
    return "".join(lines[number % len(lines)] + "\n" for number in range(start, start + count))


@functools.cache
def sentences():
    from pydoc_data.topics import topics

    found = (" ".join(inspect.cleandoc(text).split()) for topic in topics.values() for text in topic.split("\n\n"))
    return [text for text in found if text.isascii() and text[:1].isalpha() and 60 < len(text) < 500]


def sentence(number):
    return sentences()[number % len(sentences())]


def table(rows, start=0):
    cells = (sentence(number).replace("|", "/") for number in range(start, start + rows))
    return "| Row | Start | End |\n|--:|---|---|\n" + "".join(
        f"| {number} | **{text[:20].strip()}** | {text[-50:]} |\n" for number, text in enumerate(cells)
    )


def section(number):
    heading, points = sentence(number)[:30], "".join(f"- {sentence(number + n)[:90]}\n" for n in range(1, 4))
    extra = table(3, number) if number % 3 else f"```python\n{code(12, number * 12)}```\n"
    return f"## {heading}\n\n{sentence(number)}\n\n{points}\n{extra}\n"


def markdown(characters):
    sections, size = [], 0
    while size < characters:
        sections.append(section(len(sections)))
        size += len(sections[-1])
    return "".join(sections)


def line(characters):
    return (" ".join(sentences()) * (characters // 100_000 + 1))[:characters]
