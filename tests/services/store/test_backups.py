import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from services.host.folders import CODE, Home
from services.store.store import Store

PEAKS = """
import pathlib, re, sys
from services.host.folders import Home
from services.store import backups

for home in sys.argv[1:]:
    backups.take(Home(pathlib.Path(home)), "copy")
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_larger_database_takes_no_more_memory_to_back_up(desk, tmp_path):
    small = Home(tmp_path / "small")
    small.create()
    Store(small).close()
    with closing(sqlite3.connect(desk.home.database)) as connection, connection:
        connection.execute("CREATE TABLE ballast (bytes)")
        connection.executemany("INSERT INTO ballast VALUES (?)", [(bytes(3000),)] * 2000)
    command = [sys.executable, "-c", PEAKS, small.root, desk.home.root]
    before, after = map(int, subprocess.check_output(command, cwd=CODE).split())
    assert after - before < 1024  # KiB
