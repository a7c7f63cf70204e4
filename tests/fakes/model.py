"""A scripted OpenAI-compatible chat server on loopback.

    with ScriptedModel([call("shell", command="date"), "It is late."]) as model:
        ...  # point Duebell at model.url
        assert model.requests[1].results == [...]

A script is a list of replies, or a function from a `Request` to a reply. A reply is a string, or
comes from `text`, `call`, `error`, `raw` or `hang`. `call(...) + call(...)` is one reply.
"""

import json
import threading
import time
from dataclasses import dataclass, field, replace

from tests.fakes.loopback import Loopback


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict
    size: int  # of the body, in bytes
    at: float  # time.time() on arrival

    def _said_by(self, *roles):
        return [m["content"] for m in self.body["messages"] if m["role"] in roles]

    @property
    def instructions(self):
        return "\n".join(self._said_by("system", "developer"))

    @property
    def prompt(self):
        """The latest user message."""
        return self._said_by("user")[-1]

    @property
    def results(self):
        """What the tools gave back since the latest user message, oldest first."""
        messages = self.body["messages"]
        start = max(i for i, m in enumerate(messages) if m["role"] == "user")
        return [m["content"] for m in messages[start:] if m["role"] == "tool"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple = ()  # (tool, arguments)
    usage: tuple | None = (10, 5)  # tokens in and out; None reports none
    cut_off: bool = False  # stopped at the token limit
    call_id: str | None = None  # for every call; None numbers them, "" sends none
    gate: threading.Event | None = None  # held back until this is set
    pause: threading.Event | None = None  # stops half way until this is set

    def __add__(self, other):
        return replace(self, text=self.text + other.text, calls=self.calls + other.calls)

    def but(self, **changes):
        return replace(self, **changes)


@dataclass(frozen=True)
class Raw:
    body: bytes
    status: int = 200
    headers: dict = field(default_factory=dict)
    pause: threading.Event | None = None


def text(words, **options):
    return Reply(text=words, **options)


def call(tool, /, **arguments):
    return Reply(calls=((tool, arguments),))


def pass_the_trial(request):
    """A script for a model that `model test` accepts."""
    return call("ring_bell", word="hello") if "ring_bell" in request.tools else "Done."


def raw(body, status=200, headers=None):
    """`body` is bytes, or a value to send as JSON."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Raw(data, status, {"Content-Type": "application/json", **(headers or {})})


def error(status, message="Scripted error.", *, code=None, retry_after=None):
    body = {"error": {"message": message, "type": code, "param": None, "code": code}}
    return raw(body, status, {} if retry_after is None else {"Retry-After": str(retry_after)})


def hang(until=None, then="Done."):
    """Says nothing until the `threading.Event` is set or the server closes."""
    return _as_reply(then).but(gate=until or threading.Event())


def events(*payloads):
    """Server-sent events. A payload is JSON or a string, or a pair of an event name and that."""
    lines = []
    for payload in payloads:
        if isinstance(payload, tuple):
            lines.append(f"event: {payload[0]}\n")
            payload = payload[1]
        lines.append(f"data: {payload if isinstance(payload, str) else json.dumps(payload)}\n\n")
    return raw("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def _as_reply(reply):
    return text(reply) if isinstance(reply, str) else reply


class ScriptedModel(Loopback):
    """With `streams=False` it answers a streamed request with plain JSON, as simple servers do."""

    base = "/v1"
    keeps_alive = True

    def __init__(self, script=(), *, offers=("scripted",), streams=True):
        super().__init__()
        self.url += self.base
        self.script = script if callable(script) else list(script)
        self.offers = offers
        self.streams = streams
        self.requests = []
        self._arrived = threading.Condition()
        self._closing = threading.Event()

    def __exit__(self, *_):
        self._closing.set()
        super().__exit__()

    def handle(self, exchange):
        at, data = time.time(), exchange.body
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        request = Request(exchange.path, headers, json.loads(data or "{}"), len(data), at)
        answer = self.listing(request) if exchange.command == "GET" else self.answer(request)
        exchange.begin(answer.status, {**answer.headers, "Content-Length": len(answer.body)})
        half = len(answer.body) // 2 if answer.pause else 0
        exchange.wfile.write(answer.body[:half])
        self.hold(answer.pause)
        exchange.wfile.write(answer.body[half:])

    def wait_for(self, count, timeout=60):
        """Blocks until `count` requests have arrived, and returns the last of those."""
        with self._arrived:
            if not self._arrived.wait_for(lambda: len(self.requests) >= count, timeout):
                raise TimeoutError(f"the model got {len(self.requests)} of {count} requests")
        return self.requests[count - 1]

    def listing(self, request):
        """The answer to a GET."""
        models = [{"id": n, "object": "model", "created": 0, "owned_by": ""} for n in self.offers]
        return raw({"object": "list", "data": models})

    def answer(self, request):
        with self._arrived:
            self.requests.append(request)
            number = len(self.requests)
            self._arrived.notify_all()
        if callable(self.script):
            reply = _as_reply(self.script(request))
        elif number <= len(self.script):
            reply = _as_reply(self.script[number - 1])
        else:
            reply = error(400, "The script has no more replies.")
        if isinstance(reply, Raw):
            return reply
        self.hold(reply.gate)
        return replace(self.render(reply, request, number), pause=reply.pause)

    def hold(self, until):
        while until and not until.wait(0.01) and not self._closing.is_set():
            pass

    def render(self, reply, request, number):
        """A reply in this provider's wire format."""
        calls = [
            {
                "id": f"call_{number}_{index}" if reply.call_id is None else reply.call_id,
                "type": "function",
                "function": {
                    "name": tool,
                    "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
                },
            }
            for index, (tool, arguments) in enumerate(reply.calls)
        ]
        finish = "length" if reply.cut_off else "tool_calls" if calls else "stop"
        head = {"id": f"chatcmpl-{number}", "created": 1, "model": request.body.get("model")}
        usage = self.usage(reply)
        if not (self.streams and request.body.get("stream")):
            message = {"role": "assistant", "content": reply.text or None}
            if calls:
                message["tool_calls"] = calls
            choices = [{"index": 0, "message": message, "finish_reason": finish}]
            return raw({**head, "object": "chat.completion", "choices": choices, **usage})

        head["object"] = "chat.completion.chunk"
        deltas = [{"role": "assistant"}]
        deltas += [{"content": reply.text[i : i + 8]} for i in range(0, len(reply.text), 8)]
        deltas += [{"tool_calls": [{"index": i, **each}]} for i, each in enumerate(calls)]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": finish})
        chunks = [{**head, "choices": [choice]} for choice in choices]
        return events(*chunks, {**head, "choices": [], **usage}, "[DONE]")

    def usage(self, reply):
        if reply.usage is None:
            return {}
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        return {"usage": dict(zip(names, (*reply.usage, sum(reply.usage)), strict=True))}
