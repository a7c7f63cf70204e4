"""Real relays, and a websocket proxy that records or harms what passes."""

import asyncio
import json
import socket
import ssl
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress

from websockets.asyncio.client import connect
from websockets.asyncio.server import serve
from websockets.exceptions import WebSocketException

from services.host import launch
from sync import native
from sync.api.devices import AwaitPairing, ConfirmPairing, PairingState, StartPairing
from sync.operation import Scope
from sync.pairing import pair


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def relay_process(*options, environment=None):
    """A `duebell relay` process, with its `.port` and `.url`."""
    command = launch.command("relay", "--port", "0", *options, "--json")
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            process.port = json.loads(process.stdout.readline())["port"]
            process.url = f"ws://127.0.0.1:{process.port}"
            yield process
        finally:
            process.kill()


async def paired(owner, folder, scope=Scope.MANAGE, name="Phone"):
    """Pairs a new device through the relay in use. Returns the two arguments of `Client`."""
    platform, codes = native.platform(folder), asyncio.Queue()
    pairing = await owner.call(StartPairing())
    joining = asyncio.create_task(pair(pairing.link, platform, name, codes.put_nowait))
    pairing = await owner.call(AwaitPairing(pairing.id, PairingState.WAITING))
    assert pairing.code == await codes.get()
    await owner.call(ConfirmPairing(pairing.id, scope))
    return platform, await joining


@asynccontextmanager
async def tunnel(authority, target, port=0, meddle=lambda data: data):
    """HTTPS at the address that it yields, leading to the loopback port `target`."""

    async def pour(reader, writer, change):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(change(data))
        writer.close()

    async def join(reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", target)
            await asyncio.gather(pour(reader, far_writer, meddle), pour(far_reader, writer, bytes))
        writer.close()

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    server = await asyncio.start_server(join, "127.0.0.1", port, ssl=context)
    try:
        yield f"https://localhost:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()


def first_free(ports):
    for port in ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


class Passage:
    """One connection through the proxy."""

    def __init__(self, path, near, far):
        self.is_device, self.near, self.far = "/device/" in path, near, far
        self.stalled, self.frames = False, 0

    def cut(self):
        self.near.transport.abort()
        self.far.transport.abort()

    def stall(self):
        """Nothing passes any more, not even a pong, and the client is never told."""
        self.stalled = True
        self.near.transport.pause_reading()


class Proxy:
    """`meddle(passage, upward, frame)` returns the frames to pass on in that frame's place.

    `route(path)` gives the relays to try, in order, as a load balancer would.
    """

    def __init__(self):
        self.route = None
        self.meddle = lambda passage, upward, frame: [frame]
        self.recorded, self.passages = [], []

    @asynccontextmanager
    async def running(self):
        options = {"compression": None, "ping_interval": None, "close_timeout": 1}
        async with serve(self._join, "127.0.0.1", 0, **options) as server:
            self.url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            try:
                yield self
            finally:
                for passage in self.passages:
                    passage.cut()

    async def _join(self, near):
        for port in self.route(path := near.request.path):
            with suppress(OSError, WebSocketException):
                # The Host header stays ours, as behind any reverse proxy.
                far = await connect(
                    self.url + path,
                    host="127.0.0.1",
                    port=port,
                    proxy=None,
                    compression=None,
                    close_timeout=1,
                )
                self.recorded.append(near.request.serialize())
                self.passages.append(passage := Passage(path, near, far))
                await asyncio.gather(self._pump(passage, near, far), self._pump(passage, far, near))
                return

    async def _pump(self, passage, source, sink):
        with suppress(WebSocketException):
            async for frame in source:
                self.recorded.append(frame)
                passage.frames += 1
                for passed in self.meddle(passage, source is passage.near, frame):
                    if not passage.stalled:
                        await sink.send(passed)
        if not passage.stalled:
            await sink.close(source.close_code if (source.close_code or 0) >= 4000 else 1000)
