"""The phone app's warm start to a usable card, beside an empty Flet app served the same way.

python -m tests.benchmarks.phone
"""

import asyncio
import statistics
import tempfile
from pathlib import Path

from sync.api.approvals import ListApprovals
from sync.api.devices import SetRemote
from sync.api.runs import RunNow
from sync.api.schedules import Prompt
from tests import browser
from tests.fakes.network import relay_process
from tests.harness import Computer, add, eventually, use_model
from tests.journeys.journey import PROMPT, scripted
from views.web import assemble

STARTS = 7
# It gets all that Duebell gets from the page: the early worker, the cache, the bytecode and
# the snapshot.
EMPTY = b"""
import asyncio
import flet as ft
from views.web.bridge import Bridge
from views.web.head_start import prepare_next_start

async def main(page):
    page.add(ft.Button("Approve"))
    await Bridge().call("shown")
    await asyncio.sleep(3)
    await prepare_next_start()

ft.run(main)
"""
# Timed in the page, since Playwright looks less and less often.
WATCH = """() => new Promise((resolve) => {
  const look = () => {
    document.querySelector("flt-semantics-placeholder")?.click();
    const buttons = [...document.querySelectorAll("[role=button]")];
    const text = document.body.textContent;
    const usable = buttons.some((one) => one.textContent === "Approve")
      && !text.includes("Connecting") && !document.getElementById("starting");
    usable ? resolve(performance.now() / 1000) : setTimeout(look, 10);
  };
  look();
})"""
# Notes when each stage ends, from outside the app. Python's worker says first that it is ready,
# then opens Flet's session, and then sends the screen.
STAGES = """
  const stages = (window.stages = {});
  const reach = (name) => name && (stages[name] = performance.now() / 1000);
  addEventListener("flutter-first-frame", () => reach("Flutter has started"));
  const said = ["Python has started", "The session is open", "The first screen has arrived"];
  window.Worker = class extends Worker {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", () => reach(said.shift()));
    }
  };
"""
USABLE = "The card is usable"


async def warm_start(tab, url):
    await tab.page.goto(url)
    seconds = await tab.page.evaluate(WATCH)
    stages = await tab.page.evaluate("stages")
    await tab.page.goto("about:blank")
    return stages | {USABLE: seconds}


def medians(starts):
    return {stage: statistics.median(one[stage] for one in starts) for stage in starts[0]}


async def warm_up(tab, url):
    for _ in range(2):  # the second start also saves what it alone imports
        await tab.open(url)
        await browser.kept_for_offline(tab)
        await asyncio.sleep(8)
        await tab.page.goto("about:blank")


async def main(folder):
    helpers = {
        name: file for name, file in assemble.app_files().items() if name.startswith("views/web/")
    }
    assemble.assemble(folder / "empty", {"main.py": EMPTY, "views/__init__.py": b"", **helpers})
    with (
        scripted() as model,
        Computer(folder) as computer,
        relay_process("--serve-app") as relay,
        relay_process("--app-folder", str(folder / "empty")) as other,
    ):
        urls = [f"http://127.0.0.1:{one.port}/" for one in (relay, other)]
        async with computer.client() as owner, browser.browser() as tab:
            await use_model(owner, model.url)
            await owner.call(RunNow((await add(owner, "Ring", Prompt(PROMPT))).id))
            await eventually(lambda: owner.call(ListApprovals()))
            await owner.call(SetRemote(relay.url))
            await browser.pair(tab, owner)
            for url in urls:
                await warm_up(tab, url)
            await tab.page.add_init_script(STAGES)
            rounds = [[await warm_start(tab, url) for url in urls] for _ in range(STARTS)]
    ours, empty = map(medians, zip(*rounds, strict=True))
    print(f"{'Seconds into a warm start':30}{'Duebell':>8}{'Empty':>8}")
    for stage in sorted(ours, key=ours.get):
        print(f"{stage:30}{ours[stage]:8.2f}{empty[stage]:8.2f}")
    ratio = ours[USABLE] / empty[USABLE]
    print(f"Ratio {ratio:.2f} (target 1.25), from the medians of {STARTS} starts each.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
