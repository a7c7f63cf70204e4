"""One line, run by bash in a pseudo-terminal."""

import os
import signal
import subprocess
from contextlib import suppress


class Terminal:
    def __init__(self, line, folder, environment):
        self._near, self._far = os.openpty()
        os.set_blocking(self._near, False)
        self._shown = b""
        self._shell = subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", line],
            cwd=folder,
            env=environment,
            stdin=self._far,
            stdout=self._far,
            stderr=self._far,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.code is None:
            os.killpg(self._shell.pid, signal.SIGKILL)
        os.close(self._near)
        os.close(self._far)
        self._shell.wait()

    @property
    def code(self):
        """None while it runs."""
        return self._shell.poll()

    @property
    def screen(self):
        with suppress(BlockingIOError):
            while more := os.read(self._near, 2**16):
                self._shown += more
        return self._shown.decode(errors="ignore").replace("\r", "")

    def enter(self, words):
        os.write(self._near, f"{words}\n".encode())

    def interrupt(self):
        """As Ctrl-C does."""
        os.killpg(self._shell.pid, signal.SIGINT)
