"""The loopback server. Arriving here grants nothing: every route has a credential of its own."""

import hashlib
import json
from dataclasses import replace
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from services.host.token import is_token
from services.operations.dispatch import perform
from services.operations.presets import the_heartbeat
from services.operations.registry import Service
from services.server import openapi
from services.server.link import Link
from services.server.link.loopback import LoopbackSocket
from services.sources import webhook
from services.store import spaces
from services.store.caller import Caller
from sync.api.guests import ListGuestTools, Progress, UseTool, use
from sync.api.schedules import EditSchedule, Gate
from sync.data import dump, load
from sync.operation import Scope
from sync.text import Refused, Why, say

_LOOPBACK = ("127.0.0.1", "localhost")
_HTTP = Caller("http", "HTTP", Scope.LOCAL)
_AGENT = Caller("agent", "HTTP", Scope.MANAGE)
_STATUS = {
    Why.INVALID: 400,
    Why.FORBIDDEN: 403,
    Why.NOT_FOUND: 404,
    Why.CONFLICT: 409,
    Why.TOO_MANY: 429,
    Why.UNAVAILABLE: 503,
}


def application(service: Service, link: Link) -> Starlette:
    async def device(socket: WebSocket) -> None:
        if _is_direct(socket):
            await socket.accept()
            await link.serve(LoopbackSocket(socket))
        else:
            await socket.close()

    async def hook(request: Request) -> Response:
        secret = request.path_params["secret"]
        hosts = await service.store.read(lambda tx: tx.settings.webhook_hosts)
        if not _is_direct(request, *hosts):
            raise Refused(
                say("This host may not forward webhooks. Add it to the setting webhook_hosts."),
                Why.FORBIDDEN,
            )
        body = (await _body(request)).decode(errors="replace")
        delivery = request.headers.get("idempotency-key")
        await service.store.write(lambda tx: webhook.receive(tx, secret, body, delivery))
        return JSONResponse({"accepted": True}, 202)

    async def heartbeat_config(request: Request) -> Response:
        space = await _admit(request, service)
        gate = _gate(await _body(request))
        row = await service.store.read(the_heartbeat, _HTTP, space)
        edit = EditSchedule(row.id, row.revision, replace(row.spec, gate=gate))
        return JSONResponse({"watch": dump((await perform(service, _HTTP, edit, space)).spec.gate)})

    async def agent_tool(request: Request) -> Response:
        space = await _admit(request, service, agents_too=True)
        key = request.headers.get("idempotency-key")
        op = UseTool(
            request.query_params.get("agent", ""),
            request.path_params["tool"],
            _arguments(await _body(request)),
            "HTTP",
            hashlib.sha256(key.encode()).hexdigest() if key else None,
        )
        outcome = await use(partial(perform, service, _AGENT, space=space), op)
        return JSONResponse(dump(outcome), 202 if outcome.status is Progress.WAITING else 200)

    async def description(request: Request) -> Response:
        space = await _admit(request, service, agents_too=True)
        tools = await perform(service, _AGENT, ListGuestTools(), space)
        return JSONResponse(openapi.describe(tools, service.port))

    return Starlette(
        routes=[
            WebSocketRoute("/link", device),
            Route("/api/webhook/{secret}", hook, methods=["POST"]),
            # Few senders follow a redirect, so their events would be lost.
            Route("/api/webhook/{secret}/", hook, methods=["POST"]),
            Route("/api/heartbeat/config", heartbeat_config, methods=["PATCH"]),
            Route("/api/agent/{tool}", agent_tool, methods=["POST"]),
            Route("/api/openapi.json", description),
        ],
        exception_handlers={Refused: _refusal},
    )


def _is_direct(connection: HTTPConnection, *other_hosts: str) -> bool:
    """False for a web page, which sends its origin or arrives under a name that was rebound."""
    host = connection.headers.get("host", "").lower().partition(":")[0]
    return host in (*_LOOPBACK, *other_hosts) and "origin" not in connection.headers


async def _admit(request: Request, service: Service, *, agents_too: bool = False) -> str:
    """The id of the space that the request works in. An agent's token opens only its own."""
    if not _is_direct(request):
        raise Refused(say("This can only be done on the computer itself."), Why.FORBIDDEN)
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and (holder := await _holder(given.strip(), service, agents_too)):
        return await spaces.enter(service.store, holder, request.query_params.get("space"))
    command = "duebell token --agent" if agents_too else "duebell token"
    raise HTTPException(
        401,
        f"Send `Authorization: Bearer TOKEN`, with what `{command}` prints.",
        {"WWW-Authenticate": "Bearer"},
    )


async def _holder(token: str, service: Service, agents_too: bool) -> Caller | None:
    if is_token(token, service.home, None):
        return _HTTP
    for space in await service.store.read(spaces.listed) if agents_too else []:
        if is_token(token, service.home, space.id):
            return replace(_HTTP, spaces=(space.id,))
    return None


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, "The body is over 1 MiB.")
    if int(request.headers.get("content-length", 0)) > webhook.BODY_LIMIT:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > webhook.BODY_LIMIT:
            raise too_large
    return bytes(body)


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(body.strip() or b"{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Refused(say("Send the arguments as one JSON object."))
    return arguments


def _gate(body: bytes) -> Gate | None:
    try:
        watch = json.loads(body)["watch"]
        return None if watch is None else load(watch, Gate)
    except Exception as error:
        shape = '{"watch": {"command": "…", "mode": "changed" or "nonempty", "timeout": 20}}'
        raise Refused(say("Send {shape}, or null for the watch.", shape=shape)) from error


async def _refusal(request: Request, error: Any) -> Response:
    headers = {"Retry-After": "60"} if error.why in (Why.TOO_MANY, Why.UNAVAILABLE) else None
    return JSONResponse({"error": str(error)}, _STATUS[error.why], headers)
