"""The system programs that tests need. `@pytest.mark.needs("chromium")` names one.

Run as a script, it says which are missing. With `--packages`, it lists their Debian packages,
and with `--conda` those from conda-forge.
"""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Program:
    package: str
    tests: str
    names: tuple[str, ...]  # any one will do: a command, or the full path of a file
    linux_only: bool = False
    conda: bool = False  # the package is conda-forge's, since Debian 12 has none

    @property
    def path(self) -> str | None:
        folders = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"])
        found = (n if Path(n).is_absolute() else shutil.which(n, path=folders) for n in self.names)
        return next((path for path in found if path and Path(path).exists()), None)

    @property
    def absent(self) -> bool:
        return (self.linux_only and sys.platform != "linux") or not self.path


_BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)
_CJK = ("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc",)
_EMOJI = ("/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf",)
PROGRAMS = {
    "git": Program("git", "commands over repositories", ("git",)),
    "curl": Program("curl", "the manual's HTTP examples", ("curl",)),
    "bash": Program("bash", "completion in bash", ("bash",), True),
    "zsh": Program("zsh", "completion in zsh", ("zsh",), True),
    "fish": Program("fish", "completion in fish", ("fish",), True),
    "chromium": Program("chromium", "the app and the browser", _BROWSERS),
    "bwrap": Program("bubblewrap", "the Linux sandbox", ("bwrap",), True),
    "dovecot": Program("dovecot-imapd", "mail", ("dovecot",), True),
    "faketime": Program("faketime", "a clock that is set back", ("faketime",), True),
    "nats-server": Program("nats-server", "a relay of several nodes", ("nats-server",), True),
    "ntfy": Program("ntfy", "a real channel", ("ntfy",), True, conda=True),
    "fonts": Program("fonts-noto-cjk", "Chinese, Japanese and Korean text", _CJK, True),
    "emoji": Program("fonts-noto-color-emoji", "emoji in the app", _EMOJI, True),
    "notify-send": Program("libnotify-bin", "desktop notifications", ("notify-send",), True),
    "dbus-daemon": Program("dbus", "notifications and Keep awake", ("dbus-daemon",), True),
    "systemd-analyze": Program("systemd", "the systemd unit", ("systemd-analyze",), True),
}


def complaint(name: str) -> str:
    program = PROGRAMS[name]
    if program.linux_only and sys.platform != "linux":
        return f"Tests of {program.tests} run only on Linux."
    source = "conda-forge" if program.conda else "Debian"
    return f"Tests of {program.tests} need {name}, which is missing ({source}: {program.package})."


if __name__ == "__main__":
    for name, program in PROGRAMS.items():
        if program.absent and not sys.argv[1:]:
            print(f"Skipping: {complaint(name)}")
        elif program.absent and ("--conda" if program.conda else "--packages") in sys.argv:
            print(program.package)
