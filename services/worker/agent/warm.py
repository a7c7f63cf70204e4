"""Getting ready before a due time."""

from services.worker import loading
from sync.api.work import RunAgent, Warm
from sync.data import dump, load
from sync.pipe import Pipe


async def warm(asked: Warm, _: Pipe) -> None:
    await loading.module("commands")
    if not asked.providers:
        return
    await loading.module("agent.run")
    connecting = await loading.module("models.connecting")
    for provider in asked.providers:
        await connecting.prepare(provider)
    load(dump(RunAgent("", None, None, "", (), "", 0)), RunAgent)  # compiles its converter
