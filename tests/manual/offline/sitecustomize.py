"""Python loads this at its start. It stops any look-up or connection beyond loopback."""

import os
import sys

_LOOPBACK = (None, "", "localhost", "127.0.0.1", "::1")


def _guard(event, arguments):
    match event, arguments:
        case "socket.getaddrinfo" | "socket.gethostbyname" | "socket.gethostbyaddr", (host, *_):
            pass
        case "socket.connect" | "socket.sendto", (_, (host, *_)):
            pass
        case _:
            return
    if (host := host.decode() if isinstance(host, bytes) else host) not in _LOOPBACK:
        with open(os.environ["OUTSIDE_HOSTS"], "a") as asked:  # noqa: PTH123 (a quick start)
            print(host, file=asked)
        raise OSError(f"{host} has no stand-in")


sys.addaudithook(_guard)
