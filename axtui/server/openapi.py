"""The OpenAPI document, from the operations' own signatures and docstrings."""

import inspect
from collections.abc import Sequence
from typing import Any

import msgspec

from axtui import __version__
from axtui.server.operation import MAX_BODY_BYTES, Failure, Operation, wire_name

_TEXT = {"type": "string"}
_DIRECTORY = {
    "name": "directory",
    "in": "query",
    "description": "The project's absolute path. By default, the folder in which the listener was started.",
    "schema": _TEXT,
}


def document(operations: Sequence[Operation[..., Any]]) -> dict[str, Any]:
    (failure, *results), schemas = msgspec.json.schema_components(
        [Failure, *(each.returns for each in operations)], ref_template="#/components/schemas/{name}"
    )
    failures = {
        "413": {"description": f"The body is over {MAX_BODY_BYTES:,} bytes."},
        "default": {
            "description": "400 invalid, 401 wrong token, 403 foreign Host or Origin, 404 not found, 409 conflict.",
            "content": _json(failure),
        },
    }
    paths: dict[str, dict[str, Any]] = {"/event": {"get": _events(failures)}}
    for each, result in zip(operations, results, strict=True):
        responses = {"200": {"description": "Done.", "content": _json(result)}} | failures
        paths.setdefault(each.path, {})[each.method.lower()] = _request(each) | {"responses": responses}
    return {
        "openapi": "3.1.0",
        "info": {"title": "axtui", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}


def _request(operation: Operation[..., Any]) -> dict[str, Any]:
    function, schema = operation.function, operation.model.model_json_schema()
    required = schema.get("required", [])
    parameters = [
        {"name": wire_name(name), "in": "path", "required": True, "schema": _TEXT} for name in operation.in_path
    ]
    described: dict[str, Any] = {
        "operationId": f"{function.__module__.rpartition('.')[2]}.{function.__name__}",
        "description": inspect.getdoc(function),
    }
    if operation.method == "GET":
        for name, field in schema["properties"].items():
            parameters.append({"name": name, "in": "query", "required": name in required, "schema": field})
    elif schema["properties"]:
        described["requestBody"] = {"required": bool(required), "content": _json(schema)}
    return described | {"parameters": [*parameters, _DIRECTORY]}


def _events(failures: dict[str, Any]) -> dict[str, Any]:
    stream = {"description": "Each event's data is {sessionID, event}.", "content": {"text/event-stream": {}}}
    return {
        "operationId": "events",
        "description": "Server-sent events of one session, or of all the project's.",
        "parameters": [{"name": "sessionID", "in": "query", "schema": _TEXT}, _DIRECTORY],
        "responses": {"200": stream} | failures,
    }
