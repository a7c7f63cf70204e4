"""What is wrong with a relay's address, or with the phone app's."""

import socket
import ssl

from websockets.exceptions import InvalidMessage, InvalidStatus

from sync.addresses import app_url, host_of
from sync.platform import Closed, Unreachable
from sync.text import Refused, Text, say

_SECONDS = 10
NOT_A_RELAY = say("That server is not a Duebell relay. Check the address.")
_NO_WEBSOCKETS = say("The tunnel or proxy drops websockets. Switch them on there.")


def fault_of(error: Closed | TimeoutError | Refused, relay: str) -> Text | None:
    host = host_of(relay)
    match cause := error.__cause__ if isinstance(error, Unreachable) else None:
        case socket.gaierror():
            return say("The name {host} was not found. Check its spelling and its DNS.", host=host)
        case ssl.SSLCertVerificationError():
            return say(
                "The certificate of {host} is not valid ({detail}). A phone would refuse it too.",
                host=host,
                detail=cause.verify_message,
            )
        case ssl.SSLError() | ConnectionResetError() if relay.startswith("wss:"):
            return say("{host} does not speak TLS on that port. Check the address.", host=host)
        case InvalidStatus() if cause.response.status_code >= 500:
            return say("{host} answers, but reaches no relay. Check where it leads.", host=host)
        case InvalidStatus() if cause.response.status_code == 426:
            return _NO_WEBSOCKETS
        case InvalidStatus():
            return NOT_A_RELAY
        case InvalidMessage(__cause__=ValueError()):  # it answered, but not in HTTP/1.1
            return NOT_A_RELAY
    return None


def look_closer(fault: Text, relay: str) -> Text:
    """Blocks. A proxy that turns websockets away may still let the relay's pages through."""
    healthy = fault == NOT_A_RELAY and _get(f"{app_url(relay)}/healthz") == b"ok\n"
    return _NO_WEBSOCKETS if healthy else fault


def app_warning(app: str) -> Text | None:
    """Blocks. It is no refusal, since another computer pairs without the phone app."""
    if b'"Duebell"' in _get(f"{app}/manifest.json"):
        return None
    return say(
        "The phone app is not at {app}, so a phone cannot pair. "
        "Start the relay with --serve-app, or give the app's own address.",
        app=app,
    )


def _get(url: str) -> bytes:
    from services.accounts.trouble import Trouble
    from services.accounts.web import Api

    try:
        with Api(url) as api:
            reply = api.request("GET", url, limit=10_000, seconds=_SECONDS, timeout=_SECONDS)
    except Trouble:
        return b""
    return reply.body if reply.status == 200 else b""
