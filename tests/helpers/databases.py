"""Real database engines with their default settings. Each server has a temporary folder, and
listens only on a Unix socket in it."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from awkward_models import program

_KINDS = ["floating", "integer", "boolean", "string", "naive", "zoned"]
_TYPES = {
    "sqlite": ["REAL", "INTEGER", "BOOLEAN", "TEXT", "TIMESTAMP", "TIMESTAMP"],
    "duckdb": ["DOUBLE", "BIGINT", "BOOLEAN", "TEXT", "TIMESTAMP", "TIMESTAMPTZ"],
    "postgresql": ["FLOAT8", "BIGINT", "BOOLEAN", "TEXT", "TIMESTAMP", "TIMESTAMPTZ"],
    "mysql": ["DOUBLE", "BIGINT", "BOOLEAN", "TEXT", "DATETIME(6)", "TIMESTAMP(6) NULL"],
}
_PLACEHOLDERS = {"sqlite": "?", "duckdb": "?", "postgresql": "%s", "mysql": "%s"}
# No session is in UTC, so that SQL which forgets the zone gives wrong answers.
_ZONE = "+05:30"


@dataclass
class Database:
    dialect: str
    cursor: Any

    def load(self, frame, types=None):
        """Makes the table `data`. `types` names the SQL types of some columns."""
        own = dict(zip(_KINDS, _TYPES[self.dialect], strict=True))
        quote = "`" if self.dialect == "mysql" else '"'
        columns = [
            f"{quote}{name.replace(quote, 2 * quote)}{quote} "
            + (types or {}).get(name, own[_kind_of(cells)])
            for name, cells in frame.items()
        ]
        self.cursor.execute("DROP TABLE IF EXISTS data")
        self.cursor.execute(f"CREATE TABLE data (place INTEGER, {', '.join(columns)})")
        rows = [list(map(self._stored, row)) for row in frame.astype(object).itertuples()]
        marks = f"({', '.join([_PLACEHOLDERS[self.dialect]] * len(rows[0]))})"
        cells = [cell for row in rows for cell in row]
        self.cursor.execute(f"INSERT INTO data VALUES {', '.join([marks] * len(rows))}", cells)

    def select(self, expressions):
        self.cursor.execute(f"SELECT {expressions} FROM data ORDER BY place")
        return [list(row) for row in self.cursor.fetchall()]

    @property
    def names(self):
        """Of the columns that were last selected."""
        return [column[0] for column in self.cursor.description]

    def _stored(self, cell):
        if pd.isna(cell):
            return None
        if not isinstance(cell, pd.Timestamp):
            return cell
        local = cell.tz_convert(_ZONE) if cell.tz else cell
        return str(local.tz_localize(None) if self.dialect == "mysql" else local)


def _kind_of(cells):
    if cells.dtype.kind == "M":
        return "zoned" if cells.dt.tz else "naive"
    kind = pd.api.types.infer_dtype(cells.dropna().tolist())
    return kind if kind in _KINDS else "floating"


@contextmanager
def _sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection.cursor()


@contextmanager
def _duckdb():
    import duckdb

    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        yield connection.execute("SET TimeZone = 'Asia/Kolkata'")


@contextmanager
def _postgresql():
    import psycopg

    # Debian keeps the server's programs off the path.
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb, postgres = (program(name, *folders) for name in ("initdb", "postgres"))
    setup = [initdb, "-Ddata", "-Utests", "-Atrust", "-EUTF8", "--no-locale", "--no-sync"]

    def connect(home):
        options = {"autocommit": True, "cursor_factory": psycopg.ClientCursor}
        return psycopg.connect(host=home, port=5432, user="tests", dbname="postgres", **options)

    with _server(
        setup,
        lambda home: [postgres, "-Ddata", "-F", "--listen_addresses=", "-p5432", f"-k{home}"],
        connect,
        psycopg.OperationalError,
        signal.SIGQUIT,  # The server then ends its own child processes at once.
    ) as cursor:
        cursor.execute("SET TIME ZONE 'Asia/Kolkata'")
        yield cursor


@contextmanager
def _mariadb():
    import pymysql

    # Without its tables of users, the server needs no installing. InnoDB is slow to start.
    command = [program("mariadbd", "/usr/sbin"), "--no-defaults", "--skip-networking"]
    command += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"]

    def connect(home):
        # PyMySQL leaves its socket open if it fails to connect, so it is given one that has.
        with socket.socket(socket.AF_UNIX) as stream:
            stream.connect(f"{home}/socket")
            connection = pymysql.connect(
                unix_socket=f"{home}/socket", user="tests", defer_connect=True
            )
            connection.connect(stream.dup())
            return connection

    with _server(
        ["mkdir", "data"],
        lambda home: [*command, f"--datadir={home}/data", f"--socket={home}/socket"],
        connect,
        OSError,
        signal.SIGKILL,
    ) as cursor:
        # Debian's settings give this character set, whose collation ignores case and accents.
        cursor.execute("CREATE DATABASE tests CHARACTER SET utf8mb4")
        cursor.execute("USE tests")
        cursor.execute(f"SET time_zone = '{_ZONE}'")
        yield cursor


@contextmanager
def _server(setup, command_in, connect, not_yet, stop_signal):
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        options = {"cwd": home, "stdout": log, "stderr": log}
        if os.geteuid() == 0:  # The servers refuse to run as root.
            shutil.chown(home, "nobody")
            options["user"] = "nobody"
        assert subprocess.run(setup, **options).returncode == 0, Path(log.name).read_text()
        server = subprocess.Popen(command_in(home), **options)
        try:
            while True:
                assert server.poll() is None, Path(log.name).read_text()
                try:
                    connection = connect(home)
                    break
                except not_yet:
                    time.sleep(0.05)
            with closing(connection):
                yield connection.cursor()
        finally:
            server.send_signal(stop_signal)
            server.wait()


ENGINES = {"sqlite": _sqlite, "duckdb": _duckdb, "postgresql": _postgresql, "mysql": _mariadb}


@contextmanager
def started(dialect):
    with ENGINES[dialect]() as cursor:
        yield Database(dialect, cursor)
