"""Asks a server about its models."""

from typing import Any

from axtui.providers.failures import Failure, explain
from axtui.providers.transport import Connection


async def model_entries(connection: Connection) -> dict[str, dict[str, Any]]:
    endpoint = connection.endpoint
    url = endpoint.url("/models")
    try:
        page = await connection.get(url + "?limit=1000" if endpoint.protocol == "anthropic" and "?" not in url else url)
        entries = (page["data"] or []) if isinstance(page, dict) and "data" in page else page
        if not isinstance(entries, list):
            raise Failure("its answer is not a list of models", kind="wrong_api")
    except Failure as failure:
        raise explain(failure, endpoint) from None
    # Gemini lists "models/ID" and is asked for "ID".
    prefix = "models/" if endpoint.preset.catalogue == "google" else ""
    return {str(e["id"]).removeprefix(prefix): e for e in entries if isinstance(e, dict) and "id" in e}
