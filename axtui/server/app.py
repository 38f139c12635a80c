"""The ASGI application: a route for each operation, the event stream and the OpenAPI document."""

from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from axtui.errors import Invalid
from axtui.files import decode
from axtui.runtime.faults import explain
from axtui.server import sessions, task_queue
from axtui.server.encoding import json_line
from axtui.server.guard import Guard
from axtui.server.operation import ERROR_STATUSES, MAX_BODY_BYTES, Operation
from axtui.server.projects import Projects

OPERATIONS: list[Operation[..., Any]] = [
    member for module in (sessions, task_queue) for member in vars(module).values() if isinstance(member, Operation)
]


def application(projects: Projects, tokens: Sequence[bytes]) -> ASGIApp:
    routes = [Route(each.path, partial(_answer, projects, each), methods=[each.method]) for each in OPERATIONS]
    routes += [Route("/event", partial(_events, projects)), Route("/openapi.json", _openapi)]
    handlers = {HTTPException: _unrouted, Exception: _failure} | dict.fromkeys(ERROR_STATUSES, _failure)
    return Guard(Starlette(routes=routes, exception_handlers=handlers, max_body_size=MAX_BODY_BYTES), tokens)


async def _answer(projects: Projects, operation: Operation[..., Any], request: Request) -> Response:
    query = dict(request.query_params)
    project = projects.at(query.pop("directory", None))
    values = query if operation.method == "GET" else await _body(request)
    result = await operation.run(project, request.path_params, values)
    return Response(json_line(project.runtime.database, result) + b"\n", media_type="application/json")


async def _body(request: Request) -> str:
    try:
        return decode(await request.body()).strip() or "{}"
    except ClientDisconnect:
        raise Invalid("The request ended before its body did.") from None


async def _events(projects: Projects, request: Request) -> Response:
    project, session_id = projects.at(request.query_params.get("directory")), request.query_params.get("sessionID")
    if session_id is not None:
        project.runtime.stored(session_id)

    async def stream() -> AsyncIterator[bytes]:
        with project.feed.reader(session_id) as reader:
            while lines := await reader.take():
                yield b"data: %b\n\n" % b"\n\ndata: ".join(lines)

    return StreamingResponse(stream(), media_type="text/event-stream", headers={"cache-control": "no-store"})


async def _openapi(request: Request) -> Response:
    from axtui.server.openapi import document

    return JSONResponse(document(OPERATIONS))


async def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"{error.detail}: {request.method} {request.url.path}. /openapi.json describes the API."
    return JSONResponse({"error": message}, error.status_code, error.headers)


async def _failure(request: Request, error: Exception) -> Response:
    status = next((status for kind, status in ERROR_STATUSES.items() if isinstance(error, kind)), 500)
    return JSONResponse({"error": explain(error).encode(errors="replace").decode()}, status)
