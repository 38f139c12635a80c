"""The `question` tool: the model asks the user, and its turn waits for the answer."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from axtui.errors import Invalid
from axtui.events import Event, Question, QuestionAsked, QuestionSettled
from axtui.ids import new_id
from axtui.messages import ToolCall
from axtui.permissions.access import Access, UseTool
from axtui.runtime.approvals import Inbox
from axtui.runtime.features import Feature
from axtui.runtime.session import Session
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError

MOST_OPTIONS = 9
NOBODY_THERE = "Not asked: nobody is there to answer. Choose what is safest, and say what you assumed."


class QuestionInbox(Inbox[Question, str]):
    def answer(self, question_id: str, text: str) -> None:
        _, answer = self._find(question_id, "question")
        if not text.strip():
            raise Invalid("The answer is empty.")
        answer.set_result(text.strip())

    def _events(self, request: Question) -> tuple[Event, Event]:
        return QuestionAsked(request), QuestionSettled(request.id)

    def _signed(self, request: Question, asker: str) -> Question:
        return replace(request, asker=asker)


class QuestionArguments(Arguments):
    question: str
    options: Annotated[list[str], Meta(max_length=MOST_OPTIONS, description="Likely answers, best first.")] | None = (
        None
    )


class QuestionTool(Tool[QuestionArguments]):
    name = "question"
    description = "Ask the user one question and wait. Only for a decision that you cannot make or look up yourself."
    arguments = QuestionArguments
    read_only = True

    def __init__(self, inbox: QuestionInbox) -> None:
        self._inbox = inbox

    def accesses(self, arguments: QuestionArguments, context: Context) -> Sequence[Access]:
        return [UseTool(asks=False, changes=False)]

    async def run(self, arguments: QuestionArguments, context: Context) -> Output:
        if not (text := arguments.question.strip()):
            raise ToolError("The question is empty.")
        options = list(dict.fromkeys(filter(None, map(str.strip, arguments.options or ()))))
        answer = await self._inbox.ask(Question(new_id("que"), text, options))
        return Output(f"The user answered: {answer}", "answered", data={"answer": answer})


class Questions(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.inbox = QuestionInbox(session.emit)
        self._tool = QuestionTool(self.inbox)

    @property
    def pending(self) -> list[Question]:
        """With those of the session's subagents."""
        return self.inbox.pending

    def answer(self, question_id: str, text: str) -> None:
        """Raises `NotFound` if the question is no longer open, and `Invalid` for empty text."""
        self.inbox.answer(question_id, text)

    def tools(self) -> Sequence[Tool[Any]]:
        return [self._tool]

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> str | None:
        return NOBODY_THERE if tool is self._tool and not self.session.runtime.attended else None
