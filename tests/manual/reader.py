"""Someone who types the manual's examples into a terminal, with a phone at hand."""

import asyncio
import os
import re
import shlex
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cached_property
from pathlib import Path

import trustme
from platformdirs import user_cache_path

from services.host import launch
from services.server.link.embedded import Embedded
from services.store import backups
from sync import native
from sync.api.approvals import AnswerCard, ListApprovals
from sync.api.moving import Format
from sync.pairing import pair
from sync.relay.server import Relay
from sync.relay.settings import Settings
from tests.fakes import tailscale
from tests.fakes.carriers import Inbound
from tests.fakes.mail import PASSWORD, Dovecot, Smtp
from tests.fakes.model import ScriptedModel, pass_the_trial
from tests.fakes.network import first_free, tunnel
from tests.fakes.site import Site, page
from tests.fakes.workplace import CLIENT_ID, Calendar, Microsoft, Slack
from tests.harness import DEADLINE, Computer
from tests.manual.terminal import Terminal
from tests.samples import STORES, store

# What an example says, and what is typed in its place. `{x}` is an attribute of `Reader`.
STAND_INS = {
    "127.0.0.1:13847": "127.0.0.1:{computer.port}",
    "http://127.0.0.1:8080/v1": "{model.url}",
    "add ollama:qwen3": "add ollama:qwen3 --url {model.url}",
    "me@gmail.com": "{box.user} --host 127.0.0.1 --port {dovecot.tls_port}",
    "work --user me@example.com": "work --user {box.user}",
    "imap.example.com": "127.0.0.1 --port {dovecot.tls_port}",
    "smtp.example.com": "127.0.0.1 --smtp-port {smtp.port}",
    "--client-id ID": f"--client-id {CLIENT_ID}"
    " --url {microsoft.url}/v1.0 --sign-in-url {microsoft.url}",
    "slack add": "slack add --url {slack.url}",
    "https://hooks.slack.com": "{channel.url}",
    "https://camping.example": "{site.url}",
    "save camping.example": "save {site.url}",
    "https://camp.example": "{new_site.url}",
    "https://hall.example": "{new_site.url}",
    "https://shop.example": "{new_site.url}",
    "https://example.org": "{new_site.url}",
    "wss://relay.example.org": "ws://127.0.0.1:{relay.port}",
    "https://home.example.org": "{tunnel}",
    "duebell relay": "duebell relay --port 0",
    'eval "$(duebell completion zsh)"': "zsh -fec 'autoload compinit; compinit -uD; "
    """eval "$(duebell completion zsh)"'""",
}
# What a command asks, and the line that is typed back.
ANSWERS = {
    "App password: ": PASSWORD,
    "Password: ": PASSWORD,
    "2FA setup key, if any: ": "",
    "User OAuth Token: ": "{slack.token}",
    "Private iCal address: ": "{calendar.address}",
    "[y/N] ": "y",
}
SERVING = re.compile(r'relay is listening|press Ctrl-C|\{"link": ')  # so Ctrl-C is pressed
WEB = {
    "/my/pitches": "<p>None free</p>",
    "/june": "<p>Fully booked</p>",
    "/": "<p>Seats left: 0</p>",
    "/lamp": '<p id="price">$95</p>',
}
FILES = {
    "src/notes.txt": "",
    ".config/fish/completions/other.fish": "",
    ".curlrc": "fail\n",
    ".hermes/cron/jobs.json": store(STORES[Format.HERMES]),
}
PROGRAMS = {
    # A shell keeps quiet about a failure inside `$(...)`, so each exit code is noted.
    "duebell": f'trap : INT; {shlex.join(launch.command())} "$@"\n'
    "code=$?; echo $code >> ~/codes; exit $code",
    "pass": f"echo {PASSWORD}",
    "crontab": "echo '0 2 * * * echo Hello'",
    "restic": "",
}


class Reader:
    """Made by `reading`. The slow stand-ins start when an example first names them."""

    def __init__(self, folder, stack):
        self.folder, self._stack, enter = folder, stack, stack.enter_context
        self.model = enter(ScriptedModel(pass_the_trial, offers=["qwen3"]))
        self.slack, self.microsoft = enter(Slack()), enter(Microsoft())
        self.calendar = enter(Calendar(b"BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n"))
        self.channel, self.site = enter(Inbound()), self.new_site
        scripts = {f"bin/{name}": f"#!/bin/sh\n{script}\n" for name, script in PROGRAMS.items()}
        for name, content in (FILES | scripts).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
            (folder / name).chmod(0o700)
        self._trusted, self._outside = folder / "authorities.pem", folder / "outside"
        self._outside.touch()
        self.computer = Computer(
            folder,
            HOME=str(folder),
            XDG_CACHE_HOME=str(user_cache_path()),  # the phone app is assembled once
            PATH=f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            PYTHONPATH=str(Path(__file__).with_name("offline")),
            OUTSIDE_HOSTS=str(self._outside),
            SSL_CERT_FILE=str(self._trusted),
            BROWSER="true",
            no_proxy="*",
        )

    async def start(self):
        enter, authority = self._stack.enter_async_context, trustme.CA()
        authority.cert_pem.write_to_path(self._trusted)
        self._stack.callback(self._stop)
        self.computer.start()
        self._client = await enter(self.computer.client())
        self.relay = await enter(Relay(Settings(port=0)))
        inner = Embedded(self.computer.home).port
        outer = first_free(range(11_000, 12_000))
        await enter(tunnel(authority, inner, outer))
        tailscale.install(self.folder / "bin", tailscale.busy_below(outer))
        self.tunnel = await enter(tunnel(authority, inner))

    @property
    def new_site(self):
        site = self._stack.enter_context(Site())
        for path, body in WEB.items():
            site.serve(path, page(body))
        return site

    @cached_property
    def dovecot(self):
        server = self._stack.enter_context(Dovecot())
        self._trusted.write_text(self._trusted.read_text() + server.authority.read_text())
        return server

    @cached_property
    def box(self):
        return self.dovecot.box()

    @cached_property
    def smtp(self):
        return self._stack.enter_context(Smtp(ssl_context=self.dovecot.tls))

    @property
    def outside(self):
        """The hosts that Duebell was kept from looking up or reaching."""
        return self._outside.read_text().split()

    async def type(self, line):
        """Runs a line in bash. Returns its worst exit code, and all that it printed."""
        for said, typed in STAND_INS.items():
            if said in line:
                line = line.replace(said, self._filled(typed))
        for host in re.findall(r"\w://([^/:\s\"]+)", line):
            assert host in ("127.0.0.1", "localhost"), f"{host} needs an entry in STAND_INS"
        if "--restore" in line:
            backups.take(self.computer.home, "daily")
        (codes := self.folder / "codes").write_text("")
        with Terminal(line, self.folder, self.computer.environment) as terminal:
            try:
                async with asyncio.timeout(DEADLINE):
                    await self._attend(terminal, line)
            except TimeoutError:
                raise AssertionError(f"{line} waits after:\n{terminal.screen}") from None
            noted = codes.read_text().split()
            assert noted, f"{line} ran no duebell:\n{terminal.screen}"
            return max(abs(terminal.code), *map(int, noted)), terminal.screen

    async def _attend(self, terminal, line):
        """Does what the command waits for a person to do."""
        read = 0
        async with asyncio.TaskGroup() as phone:
            while terminal.code is None:
                await asyncio.sleep(0.02)
                new = terminal.screen[read:]
                if link := re.search(r"(\S+/#/pair/\S+)\n", new):
                    phone.create_task(self._scan(link[1]))
                    read += link.end()
                elif asked := next(filter(new.endswith, ANSWERS), None):
                    terminal.enter(self._filled(ANSWERS[asked]))
                    read += len(new)
                elif SERVING.search(new):
                    terminal.interrupt()
                    read += len(new)
                elif "ask_approval" in line:
                    await self._approve()

    async def _scan(self, link):
        await pair(link, native.platform(self.folder / "phone"), "Phone", lambda code: None)

    async def _approve(self):
        for card in await self._client.call(ListApprovals()):
            await self._client.call(AnswerCard(card.id, card.digest, True))

    def _filled(self, template):
        return template.replace("{", "{0.").format(self)

    def _stop(self):
        if self.computer.process.poll() is not None:
            self.computer.run("stop")  # a later example may have started another
        self.computer.stop()


@asynccontextmanager
async def reading(folder, monkeypatch):
    async with AsyncExitStack() as stack:
        reader = Reader(folder, stack)
        await reader.start()
        monkeypatch.setenv("SSL_CERT_FILE", reader.computer.environment["SSL_CERT_FILE"])
        yield reader
