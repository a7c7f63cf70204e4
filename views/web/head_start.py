"""Lets the phone compile and import its Python once, which no computer can do for Pyodide."""

import asyncio
import gc
import io
import marshal
import sys
import zipfile
from contextlib import suppress
from importlib import import_module
from importlib.util import MAGIC_NUMBER

_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552: never checked
_LIBRARY = f"/lib/python{sys.version_info.major}{sys.version_info.minor}.zip"
_ARCHIVES = {"library.zip": _LIBRARY, "packages.zip": "/packages.zip", "app.zip": "/app.zip"}

_preloaded: set[str] = set()  # by the snapshot that this Python started from


async def prepare_next_start() -> None:
    """Has a new snapshot made if this start needed a module that the last one lacks."""
    files = {name: getattr(one, "__file__", None) for name, one in list(sys.modules.items())}
    used = {name: file for name, file in files.items() if file}
    await _keep_compiled(set(used.values()))
    if used.keys() - _preloaded:
        import_module("duebell_js").snapshot(import_module("pyodide.ffi").to_js(list(used)))


def preload(modules: list[str]) -> None:
    """Makes a new Python ready for `page/snapshot.js` to save."""
    for name in modules:
        with suppress(ImportError):  # it needs the page
            import_module(name)
    if data := sys.modules.get("sync.data"):
        data.generate_code()
    _preloaded.update(modules, sys.modules)
    gc.collect()
    gc.freeze()


async def _keep_compiled(used: set[str]) -> None:
    """Saves the archives with all our code and every used file compiled."""
    keep, to_js = import_module("duebell_js").keep, import_module("pyodide.ffi").to_js
    for name, path in _ARCHIVES.items():
        with zipfile.ZipFile(path) as archive:
            changed = {}
            for entry in archive.namelist():
                if entry.endswith(".py") and (name == "app.zip" or f"{path}/{entry}" in used):
                    code = compile(archive.read(entry), entry, "exec", dont_inherit=True)
                    changed[f"{entry}c"] = _HEADER + marshal.dumps(code)
                    await asyncio.sleep(0.001)  # a tap comes first
            if changed:
                await keep(name, to_js(_rewritten(archive, changed)))


def _rewritten(archive: zipfile.ZipFile, changed: dict[str, bytes]) -> bytes:
    kept = (entry for entry in archive.namelist() if f"{entry}c" not in changed)
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as rewritten:
        for entry, content in ({entry: archive.read(entry) for entry in kept} | changed).items():
            rewritten.writestr(entry, content)
    return result.getvalue()
