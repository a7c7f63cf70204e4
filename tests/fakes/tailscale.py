"""The `tailscale` program, as far as Serve goes. This computer is `localhost` in its tailnet."""

import json
import shlex
import sys
from pathlib import Path

STATUS = {
    "BackendState": "Running",
    "CertDomains": ["localhost"],
    "Self": {"DNSName": "localhost."},
}


def install(folder, config):
    """Puts the program in `folder`. Returns the JSON file that holds Serve's configuration."""
    (file := folder / "serve.json").write_text(json.dumps(config))
    start = shlex.join([sys.executable, "-P", __file__, str(file)])
    (folder / "tailscale").write_text(f'#!/bin/sh\nexec {start} "$@"')
    (folder / "tailscale").chmod(0o700)
    return file


def busy_below(free):
    """A configuration in which others hold each port that Duebell would take before `free`."""
    return {
        "TCP": {str(port): {"HTTPS": True} for port in (443, *range(10_000, free))},
        "Web": {"localhost:443": {"Handlers": {"/": {"Proxy": "http://127.0.0.1:3000"}}}},
        "Foreground": {"session": {"TCP": {"8443": {"HTTPS": True}}}},
    }


def main(file, arguments):
    config = json.loads(file.read_text())
    match arguments:
        case ["status", "--json"]:
            print(json.dumps(STATUS))
        case ["serve", "status", "--json"]:
            print(json.dumps(config))
        case ["serve", "--bg", https, target]:
            port = https.removeprefix("--https=")
            config["TCP"][port] = {"HTTPS": True}
            config["Web"][f"localhost:{port}"] = {"Handlers": {"/": {"Proxy": target}}}
        case ["serve", https, "--set-path=/", "off"]:
            port = https.removeprefix("--https=")
            del config["TCP"][port], config["Web"][f"localhost:{port}"]
        case _:
            sys.exit("unknown subcommand")
    file.write_text(json.dumps(config))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
