"""A PostgreSQL cluster of the test's own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.processes import Process, eventually, free_port

# PostgreSQL will not run as root.
OWNER = "nobody" if os.geteuid() == 0 else None


def _program(name):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]]))


class Postgres(Process):
    def __init__(self):
        self.port = free_port()
        self.url = f"postgresql://voxscreen@127.0.0.1:{self.port}/postgres"
        # Not pytest's folder, which only its own user may enter.
        self._folder = tempfile.TemporaryDirectory(prefix="postgres-")
        if OWNER:
            shutil.chown(self._folder.name, OWNER)
        assert self._run("initdb", "--username=voxscreen", "--auth=trust", "--encoding=UTF8", "--no-sync").wait() == 0

    def __exit__(self, *_):
        self.stop(signal.SIGINT)
        self._folder.cleanup()

    def start(self):
        self.process = self._run("postgres", "-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        eventually(lambda: self._run("pg_isready", "-h", "127.0.0.1", "-p", str(self.port)).wait() == 0, "PostgreSQL")
        return self

    def _run(self, name, *arguments):
        folder, quiet = self._folder.name, {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([_program(name), *arguments], env={"PGDATA": folder}, cwd=folder, user=OWNER, **quiet)
