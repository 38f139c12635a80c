"""The scripted model. It picks its next step from the tool results so far, as a model would."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from axtui.config.models import WireProtocol
from axtui.demo.project import BUG, FIX, TEST_COMMAND
from axtui.messages import Message, ToolResult
from axtui.providers.base import Reply, Request
from axtui.providers.info import ModelInfo

WORDS_A_SECOND = 14

_OPENING = """\
I am a **scripted model**, and I write slowly so that you can try the controls while I work.

- Type `use a docstring` and press **ctrl+s**. This answer stops at once and I take the correction.
- Type something and press **enter**. It waits as a follow-up until this turn is over.
- With follow-ups waiting and nothing typed, **ctrl+s** steers them into this turn.
- **ctrl+q** opens the queue, and **esc** interrupts.

Those are the default keys. Now for the task: I will start with three reads, which run side by side.
"""

_DIAGNOSIS = """\
The bug is in `total`. It takes `percent_off` away as if it were euros:

```python
def total(items, percent_off=0):
    return subtotal(items) - percent_off
```

Ten percent off 20 should be 18, and this gives 10. I will scale the subtotal instead and round it to cents.
"""

_BEFORE_TESTS = """\
Next, the tests. A command needs your approval, and I have put a pause in this one: steer while it runs \
and the correction waits for it, unless you press **ctrl+s** again to hurry.
"""


@dataclass
class _Step:
    text: str
    calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)


def _next_step(messages: Sequence[Message], speed: float) -> _Step:
    results = [part for message in messages for part in message.parts if isinstance(part, ToolResult)]
    tried = {result.name: result for result in results if result.status not in ("not_run", "interrupted")}
    said = " ".join(message.text for message in messages if message.role == "user")
    if "read" not in tried:
        reads: list[tuple[str, dict[str, Any]]] = [
            ("grep", {"pattern": "percent_off"}),
            ("read", {"filePath": "cart.py"}),
            ("read", {"filePath": "test_cart.py"}),
        ]
        began = any(message.role == "assistant" for message in messages)
        return _Step("First I will read the code." if began else _OPENING, reads)
    if "edit" not in tried:
        docstring = '    """The price to pay, after a discount in percent."""\n' if "docstring" in said else ""
        return _Step(_DIAGNOSIS, [("edit", {"filePath": "cart.py", "oldString": BUG, "newString": docstring + FIX})])
    if "bash" not in tried:
        return _Step(_BEFORE_TESTS, [("bash", {"command": f"sleep {6 / speed:.2g} && {TEST_COMMAND}"})])
    if any(message.stop == "stop" for message in messages):
        return _Step("That is the end of my script. Quit with `/quit`, and run `axtui` to set up a real model.")
    passed = tried["bash"].output.rstrip().endswith("OK") or "\nOK\n" in tried["bash"].output
    tests = "All three tests pass." if passed else "I have not seen the tests pass; `!python3 -m unittest` runs them."
    edit = "`total` now takes the discount as a percentage." if tried["edit"].status == "ok" else "Nothing was changed."
    return _Step(f"{edit} {tests}")


def _acknowledgement(messages: Sequence[Message]) -> str:
    """Repeats what the user said since the last answer, the first prompt aside."""
    lines: list[str] = []
    for message in reversed(messages[1:]):
        if message.role != "user":
            break
        kind = "Correction" if message.origin == "correction" else "Follow-up"
        if message.text:
            lines.insert(0, f"{kind} received: “{' '.join(message.text.split())[:200]}”\n\n")
    return "".join(lines)


class ScriptedModel:
    name = "scripted demo model"
    protocol: WireProtocol = "chat"

    def __init__(self, speed: float = 1) -> None:
        self._speed = speed

    async def stream(self, request: Request, reply: Reply) -> None:
        step = _next_step(request.messages, self._speed)
        prose = reply.open("text")
        for word in re.findall(r"\S+\s*", _acknowledgement(request.messages) + step.text):
            reply.write(prose, word)
            await asyncio.sleep(1 / (WORDS_A_SECOND * self._speed))
        prose.finished = True
        for name, arguments in step.calls:
            call = reply.open("tool_call", name)
            reply.write(call, json.dumps(arguments))
            call.finished = True
        reply.stop = "tool_calls" if step.calls else "stop"

    async def describe(self) -> ModelInfo:
        return ModelInfo(self.protocol)

    async def aclose(self) -> None: ...
