"""The phone app itself: Pyodide, WebCrypto, IndexedDB and the service worker, in Chromium."""

import functools
import re
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from services.host.phone_app import phone_app
from sync.api.devices import (
    AwaitPairing,
    ListDevices,
    PairingState,
    RevokeDevice,
    SetRemote,
    StartPairing,
)
from sync.api.schedules import Once, Reminder
from sync.languages import speaker
from sync.text import say
from tests import browser
from tests.fakes.network import relay_process
from tests.harness import Computer, add, eventually
from views.web import assemble, site

pytestmark = pytest.mark.needs("chromium")

STORED = """() => new Promise((resolve) => {
  indexedDB.open("duebell").onsuccess = ({ target }) => {
    const names = target.result.transaction("items").objectStore("items").getAllKeys();
    names.onsuccess = () => resolve(names.result.join());
  };
})"""
TRY_UPDATE = """async () => {
  const { installing } = await (await navigator.serviceWorker.ready).update();
  await new Promise((resolve) => (installing.onstatechange = resolve));
  return installing.state;
}"""

# Does something to the files that the phone has made for its next start.
ON_SHELF = """async () => {
  const cache = await caches.open((await caches.keys())[0]);
  const made = (await cache.keys()).filter((one) => one.url.includes("/compiled/"));
  const snapshot = made.find((one) => one.url.endsWith("/snapshot"));
  %s
}"""


@pytest.fixture(scope="module")
def relay():
    with relay_process("--serve-app") as relay:
        yield relay


@pytest.fixture
async def owner(tmp_path, relay):
    with Computer(tmp_path) as computer:
        async with computer.client() as owner:
            await owner.call(SetRemote(relay.url))
            await add(owner, "Water the ferns", Reminder("Now"))
            yield owner


@contextmanager
def static_host(folder):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


async def paste(tab, link):
    await tab.type("Pairing link", link)
    await tab.tap("Pair")


async def test_bad_links_are_explained_and_two_computers_are_kept_apart(owner, relay, tmp_path):
    async with browser.browser() as tab:
        pairing = await owner.call(StartPairing())
        await tab.open(pairing.link.partition("#")[0])
        await tab.see("Pair with your computer")
        await paste(tab, pairing.link[:-9])
        await tab.see("not a whole pairing link")
        await paste(tab, f" {pairing.link} ")
        await browser.confirm(tab, owner, pairing)

        await tab.page.goto(pairing.link)  # into the app that is already open
        await tab.see("already used or has expired")
        history = await (await tab.page.context.new_cdp_session(tab.page)).send(
            "Page.getNavigationHistory"
        )
        assert not [entry for entry in history["entries"] if "pair/" in entry["url"]]
        await tab.tap("Back")
        await tab.see("Water the ferns")

        with Computer(tmp_path / "second") as second:
            async with second.client() as other:
                await other.call(SetRemote(relay.url))
                await add(other, "Feed the cat", Reminder("Now"))
                await browser.confirm(tab, other, await visit(tab, other))
            await tab.see("Feed the cat")
            await tab.gone("Water the ferns")
            await eventually(lambda: holds(tab, f"{other.computer.address}.state"))
        await tab.go("/computers")
        await tab.tap(re.compile("Tap to switch"))
        await tab.see("Water the ferns")

        await tab.open(f"{tab.page.url.partition('#')[0]}?computer={other.computer.address}#/")
        await tab.see("Feed the cat")  # as a notification opens it, here with that computer off
        await tab.page.evaluate(
            "data => navigator.serviceWorker.dispatchEvent(new MessageEvent('message', { data }))",
            {"event": "open", "value": {"computer": owner.computer.address, "route": "/computers"}},
        )
        await tab.see("Shown now")

        saved = f"{owner.computer.address}.state"
        await eventually(lambda: holds(tab, saved))
        (device,) = await owner.call(ListDevices())
        await owner.call(RevokeDevice(device.id))
        await tab.see("No longer paired")
        await eventually(lambda: holds(tab, saved, False))
        await tab.tap("Pair again")
        await eventually(lambda: holds(tab, f"{owner.computer.address}.key", False))


async def visit(tab, owner):
    pairing = await owner.call(StartPairing())
    await tab.page.goto(pairing.link)
    return pairing


async def holds(tab, name, expected=True):
    return (name in await tab.page.evaluate(STORED)) == expected


async def test_a_safari_tab_leaves_the_link_for_the_installed_app(owner):
    pairing = await owner.call(StartPairing())
    async with browser.browser(permissions=["clipboard-read", "clipboard-write"]) as tab:
        await tab.page.add_init_script("navigator.standalone = false")
        await tab.open(pairing.link)
        await tab.see("Add Duebell to your Home Screen")
        assert "pair/" not in tab.page.url
        await tab.tap("Copy the pairing link")
        copied = await eventually(lambda: tab.page.evaluate("navigator.clipboard.readText()"))
    async with browser.browser() as installed:
        await installed.page.add_init_script("navigator.standalone = true")
        await installed.open(copied.partition("#")[0])
        await paste(installed, copied)
        await browser.confirm(installed, owner, pairing)
    assert (await owner.call(AwaitPairing(pairing.id, PairingState.CONFIRMING))).state == "paired"


async def test_from_a_static_host_it_updates_whole_and_then_starts_offline(owner, relay, tmp_path):
    folder = tmp_path / "www/under/here"
    shutil.copytree(phone_app(), folder)
    files = assemble.app_files()
    home = site.read(files["views/pairing.py"]).replace(b"Shown now", b"Shown anew")
    assemble.assemble(tmp_path / "next", files | {"views/pairing.py": home})
    async with browser.browser() as tab:
        with static_host(tmp_path / "www") as host:
            await owner.call(SetRemote(relay.url, f"{host}/under/here"))
            await browser.pair(tab, owner)
            await browser.kept_for_offline(tab)
            await tab.go("/computers")

            shutil.copytree(tmp_path / "next", folder, dirs_exist_ok=True)
            (archive,) = (tmp_path / "next").glob("*/app.zip")
            (folder / archive.relative_to(tmp_path / "next")).write_bytes(b"half an upload")
            assert await tab.page.evaluate(TRY_UPDATE) == "redundant"
            await tab.reload()
            await tab.see("Shown now")

            shutil.copytree(tmp_path / "next", folder, dirs_exist_ok=True)
            await tab.page.evaluate("dispatchEvent(new Event('online'))")
            await tab.see("Duebell was updated")
            await eventually(lambda: tab.page.evaluate("caches.keys().then((k) => k.length == 1)"))
        await owner.call(SetRemote(None))
        await tab.reload()
        await tab.see("Shown anew")
        await tab.see("Offline")
        await tab.go("/schedules")
        await tab.see("Water the ferns")


async def test_a_snapshot_of_python_holds_nothing_that_may_change(owner):
    await add(owner, "Noon", Reminder("Now"), Once(datetime(2098, 1, 1, 12, tzinfo=UTC)))
    async with browser.browser() as tab:
        logged = []
        tab.page.on("console", lambda message: logged.append(message.text))
        await browser.pair(tab, owner)
        await browser.kept_for_offline(tab)
        read = "return (await cache.match(snapshot)).text().then((all) => all.includes(%r))"
        assert await tab.page.evaluate(ON_SHELF % (read % "Nothing needs you"))
        for private in ("Water the ferns", owner.computer.address):
            assert not await tab.page.evaluate(ON_SHELF % (read % private))

        # The phone has travelled, and its archives are not those that the snapshot was made from.
        devtools = await tab.page.context.new_cdp_session(tab.page)
        await devtools.send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Kathmandu"})
        drop = "for (const one of made) if (one !== snapshot) await cache.delete(one)"
        await tab.page.evaluate(ON_SHELF % drop)
        await tab.reload()
        await tab.see("5:45 PM")
        await tab.go("/computers")
        await tab.see("Shown now")
        assert not [text for text in logged if "snapshot" in text]

        await tab.page.evaluate(ON_SHELF % "await cache.put(snapshot, new Response('spoilt'))")
        await tab.page.add_init_script("navigator.__defineGetter__('language', () => 'ko')")
        await tab.reload()
        await tab.see(speaker("ko")(say("Shown now")))  # its catalogue is inside an archive
        assert [text for text in logged if "snapshot" in text]


async def test_a_start_that_met_a_damaged_cache_is_followed_by_a_good_one(owner):
    async with browser.browser() as tab:
        await browser.pair(tab, owner)
        await browser.kept_for_offline(tab)
        spoil = "for (const one of made) await cache.put(one, new Response('spoilt'))"
        await tab.page.evaluate(ON_SHELF % spoil)
        await tab.page.add_init_script("onunhandledrejection = (one) => one.preventDefault()")
        await tab.page.reload()
        await tab.page.get_by_text("Check the network").wait_for()
        await tab.reload()
        await tab.see("Water the ferns")


@pytest.mark.needs("fonts", "emoji")
async def test_a_font_loads_once_and_only_when_its_script_is_shown(owner):
    async with browser.browser(service_workers="block") as tab:
        asked = []
        tab.page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
        await browser.pair(tab, owner)
        await tab.see("Water the ferns")
        assert not [name for name in asked if name.startswith("Noto")]
        await add(owner, "아침 브리핑 每日简报 🔔 → ꦲ", Reminder("Now"))
        await eventually(lambda: {"NotoSansCJK-Regular.ttf", "NotoColorEmoji.ttf"} <= {*asked})
        await tab.picture(None)  # time to ask again, if it were going to
        before = len(asked)
        await tab.go("/schedules")
        await tab.go("/")
        await tab.picture(None)
        assert {*asked[before:]} <= {"icon.svg"} and asked.count("NotoSansCJK-Regular.ttf") == 1
