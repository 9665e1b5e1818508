"""Real PostgreSQL and MariaDB servers on loopback, each in a temporary folder. A test skips if one is not installed."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

import pytest

START_SECONDS = 60


@contextmanager
def postgresql():
    """Gives a superuser's URL."""
    import psycopg

    initdb, postgres = _programs("initdb", "postgres")
    with _place() as (folder, port, run_as):
        create = [initdb, "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **run_as)
        url = f"postgresql://tester@127.0.0.1:{port}/postgres"
        command = [postgres, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with _serving(command, run_as, lambda: psycopg.connect(url), stop_signal=2):
            yield url


@contextmanager
def mariadb():
    """Gives the URL of an account with every privilege, whose password needs escaping."""
    import pymysql

    install, mariadbd = _programs("mariadb-install-db", "mariadbd")
    with _place() as (folder, port, run_as):
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True, **run_as)
        with open(f"{folder}/init.sql", "w") as file:
            file.write("CREATE DATABASE shop CHARACTER SET utf8mb4;\n")
            file.write("GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY 'p@ss/word1';\n")
        command = [mariadbd, *common, "--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        command += ["--skip-name-resolve", f"--init-file={folder}/init.sql"]
        login = {"host": "127.0.0.1", "port": int(port), "user": "tester", "password": "p@ss/word1"}
        with _serving(command, run_as, lambda: pymysql.connect(**login), stop_signal=9):
            yield f"mysql://tester:p%40ss%2Fword1@127.0.0.1:{port}/shop"


def _programs(*names):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *glob.glob("/usr/lib/postgresql/*/bin")])
    found = [shutil.which(name, path=path) for name in names]
    if not all(found) or os.name != "posix":
        pytest.skip(f"{names[-1]} is not installed")
    return found


@contextmanager
def _place():
    """A folder, a free port, and how to run there: neither server will run as root."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with tempfile.TemporaryDirectory(prefix="database-") as folder:
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(folder, "nobody")
        yield folder, port, {"cwd": folder, **user}


@contextmanager
def _serving(command, run_as, connect, stop_signal):
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log, **run_as) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(connect):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"{command[0]} did not start:\n{log.read().decode()}")
                time.sleep(0.05)
            yield
        finally:
            process.send_signal(stop_signal)


def _answers(connect):
    try:
        connect().close()
    except Exception:
        return False
    return True
