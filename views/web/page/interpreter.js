// Boots Pyodide with the app's code on its path, and keeps what makes the next boot quicker.

import createModule from "./pyodide/pyodide.asm.mjs";
import { loadPyodide } from "./pyodide/pyodide.mjs";

export const beside = (path) => new URL(path, import.meta.url).href;

const PREPARE = `
import gc, sys
gc.set_threshold(100_000)  # a start makes many objects and little garbage
sys.path[:0] = ["/app.zip", "/packages.zip"]
sys.dont_write_bytecode = True
`;

const RESUME = `
import random
random.seed()  # the snapshot holds the generator's state
for finder in filter(None, sys.path_importer_cache.values()):
    finder.invalidate_caches()  # an archive may have been written anew since
`;

// What this device has made for itself. It lies in its version's cache, and so goes with it.
export async function openShelf(name) {
  const cache = await self.caches?.open(name).catch(() => null);
  const place = (file) => beside(`compiled/${file}`);
  const find = async (file) => cache?.match(place(file));
  const keep = async (file, bytes) =>
    cache?.put(place(file), new Response(bytes)).catch(console.warn); // a full disk
  // A start that never finished may have met a damaged file here, so the next one clears them.
  async function guard(start) {
    if (await find("starting")) {
      const made = (await cache.keys()).filter(({ url }) => url.startsWith(place("")));
      await Promise.all(made.map((one) => cache.delete(one)));
    }
    await Promise.all([keep("starting", ""), start()]);
    await cache?.delete(place("starting"));
  }
  return { find, keep, guard };
}

// Boots from what snapshot.js saved. Pyodide's snapshots are experimental, so one that fails is
// passed over.
export async function resume(shelf) {
  const memory = (await shelf.find("snapshot"))?.arrayBuffer();
  if (!memory) return boot(shelf);
  async function createPyodideModule(settings) {
    const [module, { byteLength }] = await Promise.all([createModule(settings), memory]);
    module._malloc(byteLength); // Pyodide does not itself grow its memory to a snapshot's size
    return module;
  }
  return boot(shelf, { _loadSnapshot: memory, createPyodideModule }).catch((error) => {
    console.warn("Starting without the snapshot.", error);
    return boot(shelf);
  });
}

export async function boot(shelf, options) {
  const archive = async (file) => {
    const found = (await shelf.find(file)) ?? (await fetch(beside(file)));
    if (!found.ok) throw new Error(`${file}: ${found.status}`);
    return found.blob();
  };
  const [library, ...ours] = ["library.zip", "packages.zip", "app.zip"].map(archive);
  const stdLibURL = URL.createObjectURL(await library);
  const pyodide = await loadPyodide({ stdLibURL, stderr: console.error, ...options });
  URL.revokeObjectURL(stdLibURL);
  for (const [index, file] of ["/packages.zip", "/app.zip"].entries()) {
    const bytes = new Uint8Array(await (await ours[index]).arrayBuffer());
    pyodide.FS.writeFile(file, bytes, { canOwn: true });
  }
  pyodide.runPython(options?._loadSnapshot ? RESUME : PREPARE);
  return pyodide;
}
