"""Turns a `Say` into each protocol's events. Every function yields bytes, and the script's holds and drops."""

import itertools
import json

from tests.support.model_rules import signature
from tests.support.model_script import Call, Think

_serial = itertools.count(1)


def data(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _blocks(say):
    """(kind, first piece, deltas) for each block. Holds and drops stay inside the text that they follow."""
    blocks = []
    for piece in say.pieces:
        if isinstance(piece, Call | Think):
            text = piece.arguments if isinstance(piece, Call) else piece.text
            deltas = [text[: len(text) // 2], piece.hold, text[len(text) // 2 :]] if piece.hold else [text]
            blocks.append(("call" if isinstance(piece, Call) else "think", piece, deltas))
        elif blocks and blocks[-1][0] == "text":
            blocks[-1][2].append(piece)
        else:
            blocks.append(("text" if isinstance(piece, str) else "pause", piece, [piece]))
    return blocks


def _each(deltas, event):
    return (event(delta) if isinstance(delta, str) else delta for delta in deltas)


def _whole(deltas):
    return "".join(delta for delta in deltas if isinstance(delta, str))


def _tokens(say, request):
    return say.tokens or request.size // 4, len(say.pieces)


def _calls(say):
    return any(isinstance(piece, Call) for piece in say.pieces)


def chat(say, request):
    def chunk(finish=None, **delta):
        return data({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    yield chunk(role="assistant", content="")
    field = "reasoning" if request.service == "groq" else "reasoning_content"
    index = -1
    for kind, piece, deltas in _blocks(say):
        if kind == "call":
            index += 1
            call = {"index": index, "id": f"call_{next(_serial)}", "function": {"name": piece.name, "arguments": ""}}
            if request.service == "gemini" and index == 0:
                call["extra_content"] = {"google": {"thought_signature": f"signed:{request.model}"}}
            yield chunk(tool_calls=[{"type": "function", **call}])
            yield from _each(deltas, lambda d, i=index: chunk(tool_calls=[{"index": i, "function": {"arguments": d}}]))
        else:
            yield from _each(deltas, lambda d, name=field if kind == "think" else "content": chunk(**{name: d}))
    yield chunk({"refusal": "content_filter", None: "tool_calls" if _calls(say) else "stop"}.get(say.stop, say.stop))
    read, written = _tokens(say, request)
    yield data({"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}})
    yield b"data: [DONE]\n\n"


def responses(say, request):
    yield data({"type": "response.created", "response": {"status": "in_progress"}})
    blocks = _blocks(say)
    serials = [next(_serial) for _ in blocks]
    for index, (kind, piece, deltas) in enumerate(blocks):
        text, serial = _whole(deltas), serials[index]
        # An item's id says whether reasoning led to it, so that the rules can check the pair on replay.
        paired = "_reasoned" if index and blocks[index - 1][0] == "think" else ""
        if kind == "pause":
            yield piece
            continue
        if kind == "call":
            item = {"type": "function_call", "id": f"fc_{serial}{paired}", "call_id": f"call_{serial}"}
            item["name"] = piece.name
            name, rest = "function_call_arguments", {"arguments": text}
        elif kind == "think":
            item = {"type": "reasoning", "id": f"rs_{serial}", "summary": []}
            name, rest = "reasoning_summary_text", {"summary": [{"type": "summary_text", "text": text}]}
            rest["encrypted_content"] = f"sealed:{request.model}"
        else:
            item = {"type": "message", "id": f"msg_{serial}{paired}", "role": "assistant", "content": []}
            name, rest = "output_text", {"content": [{"type": "output_text", "text": text}]}
        yield data({"type": "response.output_item.added", "output_index": index, "item": item})
        event = {"type": f"response.{name}.delta", "output_index": index}
        yield from _each(deltas, lambda d, event=event: data({**event, "delta": d}))
        status = "incomplete" if say.stop and index == len(blocks) - 1 else "completed"
        done = {**item, **rest, "status": status}
        yield data({"type": "response.output_item.done", "output_index": index, "item": done})
    read, written = _tokens(say, request)
    response = {"usage": {"input_tokens": read, "output_tokens": written}}
    if say.stop:
        response["incomplete_details"] = {"reason": "max_output_tokens" if say.stop == "length" else "content_filter"}
    yield data({"type": "response.incomplete" if say.stop else "response.completed", "response": response})


def anthropic(say, request):
    read, written = _tokens(say, request)
    yield data({"type": "message_start", "message": {"usage": {"input_tokens": read, "output_tokens": 1}}})
    for index, (kind, piece, deltas) in enumerate(_blocks(say)):

        def delta(kind, index=index, **fields):
            return data({"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}})

        if kind == "pause":
            yield piece
            continue
        if kind == "call":
            block = {"type": "tool_use", "id": f"toolu_{next(_serial)}", "name": piece.name, "input": {}}
            events = _each(deltas, lambda d: delta("input_json_delta", partial_json=d))
        elif kind == "think":
            block = {"type": "thinking", "thinking": "", "signature": ""}
            signed = signature(request.body, len(request.body["messages"]), piece.text)
            events = [*_each(deltas, lambda d: delta("thinking_delta", thinking=d))]
            events.append(delta("signature_delta", signature=signed))
        else:
            block = {"type": "text", "text": ""}
            events = _each(deltas, lambda d: delta("text_delta", text=d))
        yield data({"type": "content_block_start", "index": index, "content_block": block})
        yield from events
        yield data({"type": "content_block_stop", "index": index})
    reason = {"length": "max_tokens", None: "tool_use" if _calls(say) else "end_turn"}.get(say.stop, say.stop)
    yield data({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": written}})
    yield data({"type": "message_stop"})
