"""Works on Duebell from a checkout, with only Python and git. It keeps its own .venv.

python3 build/dev.py run [ARGUMENTS]    open the app, or run a duebell command
python3 build/dev.py test [ARGUMENTS]   run the tests; arguments go to pytest
python3 build/dev.py faults [ARGUMENTS] run the long fault tests and print their counts
python3 build/dev.py benchmark [NAME]   measure beside the rivals, or run the named benchmark
python3 build/dev.py check              lint, formatting, types and import rules
python3 build/dev.py migration NAME     write a migration for what changed in the tables
python3 build/dev.py translate          update the catalogues, and list what is untranslated
python3 build/dev.py screenshots        retake the pictures in docs/images
python3 build/dev.py pin [--upgrade]    rewrite build/constraints.txt from pyproject.toml
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "build" / "constraints.txt"
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
PIP = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
OLDEST = (3, 11)


def run(*arguments: str) -> int:
    install(dev=False)
    return call(PYTHON, ROOT / "main.py", *arguments, cwd=Path.cwd())


def test(*arguments: str) -> int:
    install(dev=True)
    os.environ["PYTHONUTF8"] = "1"  # or on Windows the tests would write files in a code page
    call(PYTHON, "tests/programs.py")
    sharing = ("-n", "2", "--dist", "loadfile", "--no-loadscope-reorder")  # conftest.py sorts them
    return call(PYTHON, "-m", "pytest", *sharing, "-rfEs", *arguments)


def faults(*arguments: str) -> int:
    os.environ["DUEBELL_TEST_LONG"] = "1"
    lanes = ("-n", "4", "--dist", "loadgroup")  # tests/faults/conftest.py fills them
    return test(*lanes, "tests/faults", "tests/services/sources/test_year.py", *arguments)


def benchmark(name: str = "", *arguments: str) -> int:
    install(dev=True)
    if not name:
        return benchmark("rivals") or benchmark("costs")
    return call(PYTHON, "-m", f"tests.benchmarks.{name}", *arguments)


def check() -> int:
    install(dev=True)
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        *(
            ["mypy", "--platform", system, "--cache-dir", f".mypy_cache/{system}"]
            for system in ("linux", "darwin", "win32")
        ),
        ["lint-imports"],
    ]
    running = [subprocess.Popen([BIN / name, *rest], cwd=ROOT) for name, *rest in checks]
    failed = [" ".join(words) for words, one in zip(checks, running, strict=True) if one.wait()]
    print(f"Failed: {'; '.join(failed)}" if failed else "Every check passed.")
    return 1 if failed else 0


def screenshots() -> int:
    install(dev=True)
    return call(PYTHON, "-m", "tests.screenshots")


def migration(*name: str) -> int:
    install(dev=True)
    return call(PYTHON, "build/migration.py", " ".join(name) or sys.exit(__doc__))


def translate() -> int:
    install(dev=True)
    return call(PYTHON, "build/translate.py")


def pin(*arguments: str) -> int:
    """One file for every system and Python version. It names no download host."""
    create_venv()
    return call(*PIP, "uv") or call(
        *(PYTHON, "-m", "uv", "pip", "compile", "pyproject.toml", "--group", "dev", "--quiet"),
        *("--universal", "--python-version", "{}.{}".format(*OLDEST)),
        *("--no-header", "--no-annotate", "--output-file", PINS, *arguments),
    )


def install(*, dev: bool) -> None:
    """Does nothing while the pins and the declared libraries stay the same."""
    import tomllib

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    tools = declared["dependency-groups"]["dev"] if dev else []
    pins = hashlib.sha256(PINS.read_bytes()).hexdigest()
    wanted, stamp = {pins, *declared["project"]["dependencies"], *tools}, VENV / "installed"
    create_venv()
    if stamp.exists() and wanted <= set(stamp.read_text().splitlines()):
        return
    print("Installing libraries into .venv. This can take a few minutes.", file=sys.stderr)
    # An older pip would build one library in its legacy way, and warn of that.
    if call(*PIP, "--use-pep517", "--constraint", PINS, "--editable", ".", *tools):
        sys.exit("The libraries could not be installed. Fix what pip reports above and try again.")
    stamp.write_text("\n".join(wanted))


def create_venv() -> None:
    ready = VENV / "created"
    if ready.exists() and PYTHON.exists():
        return
    if call(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit("Python could not create .venv. On Debian or Ubuntu, install python3-venv.")
    ready.touch()


def call(*command: object, cwd: Path = ROOT) -> int:
    with subprocess.Popen(list(map(str, command)), cwd=cwd) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.wait()  # it got the same Ctrl-C, and may have to clean up
            sys.exit(130)


def main() -> int:
    if sys.version_info < OLDEST:
        sys.exit("Duebell needs Python {}.{} or later.".format(*OLDEST))
    commands = {
        one.__name__: one
        for one in (run, test, faults, benchmark, check, migration, translate, screenshots, pin)
    }
    name, *arguments = sys.argv[1:] or [""]
    if name not in commands or (name in ("check", "translate", "screenshots") and arguments):
        sys.exit(__doc__)
    return commands[name](*arguments)


if __name__ == "__main__":
    sys.exit(main())
