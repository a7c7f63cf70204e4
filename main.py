"""Duebell's entry point. Picks the app, the worker or a command, and imports only that."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from services.host.folders import Home
    from sync.opening import Opening

_USUAL_COLLECTING = gc.get_threshold()


class Hosting:
    """The service's and the app's own code, imported on use by the few commands that need it."""

    def serve(self, home: "Home", port: int | None) -> None:
        from services.host.imports import for_good

        with for_good():
            from services.server.main import serve
        gc.set_threshold(*_USUAL_COLLECTING)
        serve(home, port)

    async def open_app(self, opening: "Opening") -> None:
        from views.desktop.launch import open_app

        await open_app(opening)

    def restore(self, home: "Home", backup: Path | None) -> tuple[Path, Path]:
        from services.server.repair import restore

        return restore(home, backup)

    def is_sound(self, database: Path) -> bool:
        from services.store.backups import is_sound

        return is_sound(database)

    def backups(self, home: "Home") -> list[Path]:
        from services.store.backups import listed

        return listed(home)


def main() -> None:
    if sys.platform == "emscripten":
        from views.phone import run

        run()
    elif sys.argv[1:] == ["worker"]:
        from services.worker.main import work

        work()
    elif sys.argv[1:2] == ["assemble"] and len(sys.argv) == 3:
        from views.web.assemble import assemble

        assemble(Path(sys.argv[2]))
    else:
        # Importing makes much that lasts and little garbage, so looking for it is wasted time.
        gc.set_threshold(50_000)
        from services.cli.main import run_command

        code = run_command(sys.argv[1:] or ["app"], Hosting())
        gc.freeze()  # or the exit would look through it all once more
        sys.exit(code)


if __name__ == "__main__":
    main()
