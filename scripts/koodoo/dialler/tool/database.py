"""The database that a site file gives the dialler."""

import json
import os
import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psycopg2
import yaml

from tool import Refusal

NAME = "dialler"
SCHEMA = Path(__file__).parents[1] / "schema.koo"

# Those of the systemd unit.
SYSTEM_SITE, SYSTEM_STATE = Path("/etc/ringway/site.yaml"), "/var/lib/ringway"

# Each is one short transaction, so that a dialler that is running goes on meanwhile.
ROWS_AT_ONCE = 2000
BUSY_SECONDS = 60

ERRORS = (sqlite3.Error, psycopg2.Error)


def _connect(site_file: Path, state: Path | None) -> Any:
    site, folder = yaml.safe_load(site_file.read_bytes()), site_file.parent
    entries = site.get("databases") or []
    entry: dict[str, str] = next(
        (each for each in (entries if isinstance(entries, list) else [entries])
         if each.get("name") == NAME), {})

    if "url" in entry:
        secret = entry.get("password_file")
        password = (folder / secret).read_text("utf-8-sig").strip() if secret else None
        return psycopg2.connect(entry["url"], password=password)

    usual = SYSTEM_STATE if site_file.resolve() == SYSTEM_SITE.resolve() else "ringway-data"
    state = state or folder / site.get("state", usual)
    path = folder / entry["file"] if "file" in entry else state / f"{NAME}.db"
    path.parent.mkdir(mode=0o750, exist_ok=True)
    try:
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS)
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.Error as error:
        advice = "" if os.access(path.parent, os.W_OK) else "; if root made its folder, use sudo"
        raise Refusal(f"campaign: error: {path}: {error}{advice}") from None
    return connection


def _read_schema() -> list[list[list[str]]]:
    source = re.sub(r"(?m)^\s*//.*", "", SCHEMA.read_text())
    return list(json.loads(re.sub(r'"\s*\+\s*"', "", source.split("=", 1)[1].rstrip(";\n"))))


class Database:
    """Queries have ? for their parameters, as in scripts."""

    def __init__(self, site_file: Path, state: Path | None) -> None:
        self._connection = _connect(site_file, state)
        self._upgrade()

    def _execute(self, query: str, parameters: Sequence[object] = ()) -> Any:
        cursor = self._connection.cursor()
        if not isinstance(self._connection, sqlite3.Connection):
            query = query.replace("%", "%%").replace("?", "%s")
        cursor.execute(query, parameters)
        return cursor

    def _upgrade(self) -> None:
        schema = _read_schema()
        self.change("CREATE TABLE IF NOT EXISTS dialler_versions (version INTEGER PRIMARY KEY)")
        [(version,)] = self.rows("SELECT coalesce(max(version), 0) FROM dialler_versions")

        if version > len(schema):
            raise Refusal(f"error: the tables have version {version}, and this dialler knows only "
                          f"{len(schema)}")
        for statements in schema[version:]:
            with self._connection:
                for [query] in statements:
                    self._execute(query)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self._connection:
            return list(self._execute(query))

    def change(self, query: str, *parameters: object) -> int:
        """Gives how many rows it changed."""
        with self._connection:
            return int(self._execute(query, parameters).rowcount)

    def add(self, table: str, columns: list[str], rows: list[tuple[object, ...]]) -> int:
        """Gives how many of them were new."""
        marks = f"({', '.join('?' * len(columns))})"
        added = 0

        for first in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[first:first + ROWS_AT_ONCE]
            added += self.change(f"INSERT INTO {table} ({', '.join(columns)}) "
                                 f"VALUES {', '.join([marks] * len(some))} ON CONFLICT DO NOTHING",
                                 *(value for row in some for value in row))
        return added
