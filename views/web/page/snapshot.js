// A worker that imports some modules in a new Python, and keeps its memory for later starts.
// It never runs the app, so that memory holds code alone: no key, and no record.

import { boot, openShelf } from "./interpreter.js";

async function make({ cache, modules }) {
  const shelf = await openShelf(cache);
  const pyodide = await boot(shelf, { _makeSnapshot: true });
  pyodide.runPython(`
    from views.web.head_start import preload
    preload(${JSON.stringify(modules)})
  `);
  await shelf.keep("snapshot", pyodide.makeMemorySnapshot());
}

onmessage = ({ data }) => make(data).catch(console.warn).finally(() => close());
