"""Calls to a service's own web interface, whose address the user chose."""

import json
import time
from typing import Any, Self

import httpx2

from services.accounts.trouble import Trouble, unconfirmed
from sync.addresses import host_of, is_loopback
from sync.data import Data
from sync.text import say
from sync.tls import verifying

PATIENCE = 30  # seconds
_BYTE_LIMIT = 20_000_000
_LONGEST_WAIT = 3600


class Reply(Data):
    status: int
    body: bytes

    def json(self) -> dict[str, Any]:
        try:
            # JSON can hold half a character, as where a text was cut, and that cannot be saved.
            whole = json.dumps(json.loads(self.body), ensure_ascii=False).encode(errors="replace")
            return dict(json.loads(whole))
        except (ValueError, TypeError):
            text = say("The answer (status {status}) could not be read.", status=self.status)
            raise Trouble(text) from None


class Api:
    """Follows no redirect, so a token goes only where it was meant to."""

    def __init__(self, url: str) -> None:
        # Loopback takes no proxy, but trusts the same certificates as any other address.
        local = is_loopback(url)
        verify = verifying() if local else True
        self._client = httpx2.Client(timeout=PATIENCE, trust_env=not local, verify=verify)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def request(
        self,
        method: str,
        url: str,
        *,
        limit: int = _BYTE_LIMIT,
        seconds: float = 10 * PATIENCE,  # in all, since a server may answer drop by drop
        sends: bool = False,
        lasting: bytes | None = None,
        **more: Any,
    ) -> Reply:
        """`sends` marks a request that may have had its effect though no answer came.

        A server's fault that names `lasting` will not pass, so it is returned and not raised.
        """
        host, body, deadline = host_of(url), bytearray(), time.monotonic() + seconds
        try:
            with self._client.stream(method, url, **more) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) >= limit:
                        break
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
        except httpx2.HTTPError as error:
            why = say("{host} could not be reached ({why}).", host=host, why=type(error).__name__)
            unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            raise (unconfirmed(why) if sends and not unsent else Trouble(why)) from None
        status, asked = response.status_code, response.headers.get("Retry-After", "")
        wait = min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else 0
        if status == 429:
            raise Trouble(say("{host} asks Duebell to slow down.", host=host), wait=wait)
        if status >= 500 and not (lasting and lasting in body):
            why = say("{host} has a fault of its own (status {status}).", host=host, status=status)
            raise unconfirmed(why) if sends else Trouble(why, wait=wait)
        return Reply(status, bytes(body[:limit]))
