"""Claiming a data folder and a loopback port, and serving on it."""

import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import uvicorn
from filelock import FileLock, Timeout
from starlette.types import ASGIApp

from services.host.folders import Home
from sync.text import Refused, Why, say

DEFAULT_PORT = 13847


@contextmanager
def sole_use(home: Home) -> Iterator[None]:
    """One process at a time opens a data folder. The system frees the lock when it dies."""
    try:
        home.create()
        lock = FileLock(home.lock).acquire(timeout=0.3)
    except Timeout as error:
        raise Refused(
            say(
                "Duebell is already running for {folder}. `duebell stop` stops it.",
                folder=str(home.root),
            ),
            Why.CONFLICT,
        ) from error
    except OSError as error:
        raise Refused(home.unusable(error)) from error
    with lock:
        yield


def bind(home: Home, port: int | None) -> socket.socket:
    """With no port asked for, the last one used comes first, so that webhook addresses hold."""
    memo = home.private / "last.port"
    last = memo.read_text(errors="replace") if memo.exists() else ""
    usual = int(last) if last.isdecimal() else DEFAULT_PORT
    choices = [port] if port is not None else [usual, DEFAULT_PORT, 0]
    for choice in choices:
        try:
            listener = socket.create_server(("127.0.0.1", choice), backlog=512)
        except (OSError, OverflowError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while attempting")[0]
        else:
            # asyncio does not do it for this socket, and a long answer would stall for 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if (bound := str(listener.getsockname()[1])) != last:
                with suppress(OSError):
                    memo.write_text(bound)
            return listener
    raise Refused(
        say(
            "Port {port} cannot be used ({cause}). Choose another with --port.",
            port=choices[0],
            cause=cause,
        ),
        Why.CONFLICT,
        "port",
    )


@asynccontextmanager
async def serving(application: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        application,
        http="h11",
        ws="websockets-sansio",
        ws_max_size=2**17,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,  # a webhook's address is its secret
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    # `Server.serve` would wake ten times a second for ever.
    await server.startup([listener])
    try:
        yield
    finally:
        await server.shutdown([listener])
