// The worker that runs Python: it starts main.py and carries Flet's messages.

import { beside, openShelf, resume } from "./interpreter.js";

const flet = {}; // Flet's Python side fills this in

async function start(settings, bridge) {
  const shelf = await openShelf(settings.cache);
  await shelf.guard(() => run(shelf, settings, bridge));
}

async function run(shelf, { cache, address }, bridge) {
  const pyodide = await resume(shelf);
  const snapshot = (modules) =>
    new Worker(beside("snapshot.js"), { type: "module" }).postMessage({ cache, modules });
  flet.documentUrl = address;
  pyodide.registerJsModule("flet_js", flet);
  pyodide.registerJsModule("duebell_js", { bridge, keep: shelf.keep, snapshot });
  await pyodide.runPythonAsync(`import runpy; runpy.run_module("main", run_name="__main__")`);
  await flet.start_connection((message) => {
    const bytes = message.toJs();
    postMessage(bytes, [bytes.buffer]);
  });
}

onmessage = ({ data, ports }) => {
  onmessage = ({ data }) => flet.send(data);
  start(data, ports[0]).then(
    () => postMessage({}),
    (error) => postMessage({ error: String(error) }),
  );
};
