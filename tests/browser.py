"""The app in Chromium, for tests and screenshots.

    async with desktop(computer, size=PHONE, theme="dark", locale="ko-KR") as tab:
        await tab.go("/schedules/new")
        await tab.type("Name", "Tea")
        await tab.tap("Save")
        await tab.see("Tea")
        await tab.picture(tmp_path / "tea.png")

`desktop` is the quicker at any size. `phone` is the real phone app, paired through a relay.
Leaving the block fails on a page error, a Python traceback, or a request off loopback.
"""

import asyncio
import json
import re
import subprocess
import tempfile
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from playwright.async_api import async_playwright, expect

from services.host import launch
from sync.addresses import is_loopback
from sync.api.devices import AwaitPairing, ConfirmPairing, PairingState, SetRemote, StartPairing
from sync.operation import Scope
from tests.fakes.network import relay_process
from tests.harness import DEADLINE, eventually
from tests.programs import PROGRAMS

PHONE, DESKTOP = (390, 844), (1280, 800)
PATIENCE = DEADLINE * 1000
# Where to turn the wheel, and how far, to bring a control into each list that holds it.
_OUT_OF_SIGHT = """(control) => {
  const own = control.getBoundingClientRect();
  for (let list = control; (list = list.parentElement?.closest("flt-semantics")); ) {
    if (!/scroll|hidden/.test(list.style.overflowX + list.style.overflowY)) continue;
    const box = list.getBoundingClientRect();
    const beyond = (start, end) => {
      const [before, after] = [own[start] - box[start], own[end] - box[end]];
      const hidden = (before < -1 && after < -1) || (before > 1 && after > 1);
      return hidden ? (before + after) / 2 : 0;
    };
    const by = [beyond("left", "right"), beyond("top", "bottom")];
    if (by.some(Boolean)) return { at: [box.x + box.width / 2, box.y + box.height / 2], by };
  }
}"""


class Tab:
    """A name is a whole accessible name, or a compiled pattern. `page` is Playwright's."""

    def __init__(self, page):
        self.page = page

    async def open(self, url):
        await self.page.goto(url)
        await self.ready()

    async def reload(self):
        await self.page.reload()
        await self.ready()

    async def ready(self):
        """Waits for the first screen, and has Flutter describe it as to a screen reader."""
        await self.page.locator("flt-semantics-placeholder").dispatch_event("click")
        await self.page.locator("#starting").wait_for(state="detached")
        await self.text(re.compile(r"\w")).wait_for(state="attached")

    async def go(self, route):
        await self._painted()  # the address trails the screen, and would undo this move
        await self.page.evaluate("route => { location.hash = route }", route)

    @property
    def route(self):
        return self.page.url.partition("#")[2] or "/"

    def find(self, role, name):
        return self.page.get_by_role(role, name=name, exact=True).first

    def text(self, words):
        """Whatever holds these words: Flutter puts some in text, and some in labels."""
        screen = self.page.locator("flt-semantics-host")
        return screen.get_by_text(words).or_(screen.get_by_label(words)).first

    async def see(self, words):
        await expect(self.text(words)).to_be_attached(timeout=PATIENCE)

    async def gone(self, words):
        await expect(self.text(words)).not_to_be_attached(timeout=PATIENCE)

    async def tap(self, name, role="button"):
        await self.press(self.find(role, name))

    async def press(self, control):
        """Scrolls to a locator as a person would, and clicks it once it stands still.

        Playwright would scroll only Flutter's description, which the picture may not follow.
        """
        tried = None
        while (way := await control.evaluate(_OUT_OF_SIGHT)) and way != tried:
            await self._wheel(**(tried := way))
        await control.click()

    async def type(self, name, text):
        """Replaces a field's text. Its name need only begin with `name`."""
        field = self.find("textbox", re.compile(f"^{re.escape(name)}"))
        await self.press(field)
        await expect(field).to_be_focused()
        await self._painted()  # Flutter listens to a field only from the frame after its focus
        await self.page.keyboard.press("ControlOrMeta+A")
        await self.page.keyboard.insert_text(text)
        await self._painted()

    async def scroll(self, pixels):
        """For what is so far off the screen that Flutter does not describe it yet."""
        size = self.page.viewport_size
        await self._wheel((size["width"] * 0.7, size["height"] / 2), (0, pixels))

    async def outline(self):
        """Every role and name on the screen, to find out what to look for."""
        return await self.page.locator("body").aria_snapshot()

    async def picture(self, path):
        await asyncio.sleep(1)  # the paint can trail the description
        await self.page.screenshot(path=path)

    async def _wheel(self, at, by):
        await self.page.mouse.move(*at)
        await self.page.mouse.wheel(*by)
        await self._painted()

    async def _painted(self):
        frames = "async () => { for (let n = 4; n--; ) await new Promise(requestAnimationFrame) }"
        await self.page.evaluate(frames)


@asynccontextmanager
async def browser(size=PHONE, theme="light", locale="en-US", **options):
    """A blank tab in a browser of its own. `options` go to Playwright's `new_context`."""
    faults = []

    def requested(request):
        if request.url.startswith(("http", "ws")) and not is_loopback(request.url):
            faults.append(f"a request to {request.url}")

    def logged(message):
        # A traceback comes line by line.
        if "Traceback" in message.text or (faults and message.type == "error"):
            faults.append(message.text)

    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(
            executable_path=PROGRAMS["chromium"].path, args=["--disable-3d-apis"]
        )
        context = await chromium.new_context(
            viewport={"width": size[0], "height": size[1]},
            color_scheme=theme,
            locale=locale,
            reduced_motion="reduce",  # each frame is painted without a graphics card
            **options,
        )
        context.set_default_timeout(PATIENCE)
        context.on("request", requested)
        context.on("console", logged)
        context.on("weberror", lambda event: faults.append(event.error.stack or str(event.error)))
        tab = Tab(await context.new_page())
        try:
            yield tab
        except Exception as error:
            shown = "" if tab.page.is_closed() else await tab.outline()
            error.add_note("\n".join([*faults, "On the screen:", shown]))
            raise
        finally:
            await chromium.close()
    assert not faults, "\n".join(faults)


@contextmanager
def served(computer, route="/"):
    """A `duebell app --browser` process, with its one-time `.link`."""
    command = launch.command("app", "--browser", "--at", route, "--json")
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "errors").open("a+") as errors:
        with subprocess.Popen(
            command, env=computer.environment, stdout=subprocess.PIPE, stderr=errors
        ) as process:
            try:
                process.link = json.loads(process.stdout.readline())["link"]
                yield process
            finally:
                process.terminate()
                errors.seek(0)
                print(written := errors.read(), end="")
        assert "Traceback" not in written, written


@asynccontextmanager
async def desktop(computer, route="/", size=DESKTOP, **options):
    with served(computer, route) as process:
        async with browser(size, **options) as tab:
            await tab.open(process.link)
            await eventually(lambda: route == "/" or tab.route != "/")  # it starts from Home
            yield tab


@asynccontextmanager
async def phone(computer, route="/", scope=Scope.MANAGE, **options):
    with relay_process("--serve-app") as relay:
        async with browser(**options) as tab:
            async with computer.client() as owner:
                await owner.call(SetRemote(relay.url))
                await pair(tab, owner, scope)
            if route != "/":
                await tab.go(route)
            yield tab


async def pair(tab, owner, scope=Scope.MANAGE):
    """Opens a new pairing link, as a camera would."""
    pairing = await owner.call(StartPairing())
    await tab.open(pairing.link)
    await confirm(tab, owner, pairing, scope)
    return pairing.link


async def confirm(tab, owner, pairing, scope=Scope.MANAGE):
    async with asyncio.timeout(DEADLINE):
        pairing = await owner.call(AwaitPairing(pairing.id, PairingState.WAITING))
    await tab.see(pairing.code)
    await owner.call(ConfirmPairing(pairing.id, scope))
    await tab.gone(pairing.code)


async def kept_for_offline(tab):
    """Waits until the service worker is in charge and the phone has saved its Python's snapshot."""
    check = """async () => {
      const { cache } = JSON.parse(document.getElementById("settings").textContent);
      const kept = await (await caches.open(cache)).keys();
      return navigator.serviceWorker.controller && kept.some((one) => /snapshot$/.test(one.url));
    }"""
    await eventually(lambda: tab.page.evaluate(check))
