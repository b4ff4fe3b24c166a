"""The review file: SQLite, where a change is on disk before it is acknowledged."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.json import decode

from meshwright.document import Document, Failure, Record
from meshwright.errors import DataError
from meshwright.server.review.records import Batch, Change, Review, Suggestions, Summary

APPLICATION_ID = 0x4D655348  # "MeSH"
FORMAT_VERSION = 1
SUMMARY_CHARACTERS = 160

SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, method TEXT, language TEXT,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), columns TEXT);
CREATE TABLE IF NOT EXISTS files (
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE, number INTEGER NOT NULL,
    name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (batch, number));
CREATE TABLE IF NOT EXISTS records (
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE, position INTEGER NOT NULL,
    id TEXT NOT NULL, title TEXT NOT NULL, error TEXT, document TEXT, suggestions TEXT,
    PRIMARY KEY (batch, position));
CREATE TABLE IF NOT EXISTS changes (
    number INTEGER PRIMARY KEY, batch INTEGER NOT NULL, position INTEGER NOT NULL,
    change TEXT NOT NULL, made TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    FOREIGN KEY (batch, position) REFERENCES records ON DELETE CASCADE);
CREATE INDEX IF NOT EXISTS changes_of_record ON changes (batch, position);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# For each changed record, whether its last word on being finished was yes.
PROGRESS = """
WITH progress AS (
    SELECT batch, position,
        coalesce(max(number) FILTER (WHERE json_extract(change, '$.confirmed') = 1), 0)
        > coalesce(max(number) FILTER (WHERE json_extract(change, '$.confirmed') = 0), 0)
        AS confirmed
    FROM changes WHERE batch = :batch GROUP BY position)
"""


class Upload(NamedTuple):
    """A file as it was given. It is kept so that an export can write its records back."""

    name: str
    content: bytes


class NotFoundError(LookupError):
    """No such batch or record."""


class StoreError(DataError):
    """The review file cannot be read or written."""


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _row(record: Record) -> tuple[str, str, str | None, str | None]:
    if isinstance(record, Failure):
        return record.id, record.error[:SUMMARY_CHARACTERS], record.error, None
    title = (record.title or record.abstract or record.body)[:SUMMARY_CHARACTERS]
    return record.id, title, None, _json(msgspec.structs.replace(record, source=None))


class ReviewStore:
    """Safe across threads and processes: each call is one transaction on its own connection.

    The file is made on first use, so that the API alone needs no writable folder.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if os.path.exists(path):  # noqa: PTH110, as Path's raises where a folder is forbidden
            self.batches()  # a foreign, damaged or newer file is refused at the start

    def _check_format(self, database: sqlite3.Connection) -> None:
        application, version, tables = database.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, tables) == (0, 0):
            database.executescript(SCHEMA)
        elif application != APPLICATION_ID:
            raise StoreError(f"{self.path}: is not a Meshwright review file")
        elif version > FORMAT_VERSION:
            raise StoreError(f"{self.path}: is of review format {version}: upgrade Meshwright")

    @contextmanager
    def _transaction(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, 30, isolation_level=None)) as database:
                self._check_format(database)
                for setting in ("foreign_keys = ON", "synchronous = EXTRA", "secure_delete = ON"):
                    database.execute(f"PRAGMA {setting}")
                database.execute(begin)
                yield database
                database.execute("COMMIT")
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise StoreError(f"{self.path}: cannot be used for reviews ({error})") from error

    def _writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("BEGIN IMMEDIATE")

    def add_batch(
        self,
        name: str,
        files: Sequence[Upload],
        records: Sequence[Record],
        method: str | None = None,
        language: str | None = None,
        columns: dict[str, str] | None = None,
    ) -> Batch:
        rows = [_row(record) for record in records]
        with self._writing() as database:
            database.execute(
                "INSERT INTO batches (name, method, language, columns) VALUES (?, ?, ?, ?)",
                (name, method, language, _json(columns) if columns else None),
            )
            # Not RETURNING, which the SQLite of RHEL 9 and Debian 11 lacks.
            (batch,) = database.execute("SELECT last_insert_rowid()").fetchone()
            database.executemany(
                "INSERT INTO files VALUES (?, ?, ?, ?)",
                ((batch, number, *file) for number, file in enumerate(files)),
            )
            database.executemany(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, NULL)",
                ((batch, position, *row) for position, row in enumerate(rows, 1)),
            )
            return _batch(database, batch)

    def delete_batch(self, batch: int) -> None:
        with self._writing() as database:
            if not database.execute("DELETE FROM batches WHERE id = ?", (batch,)).rowcount:
                raise NotFoundError("no such batch")

    def batches(self) -> list[Batch]:
        """The newest first."""
        with self._transaction() as database:
            ids = database.execute("SELECT id FROM batches ORDER BY id DESC").fetchall()
            return [_batch(database, batch) for (batch,) in ids]

    def batch(self, batch: int) -> Batch:
        with self._transaction() as database:
            return _batch(database, batch)

    def files(self, batch: int) -> list[Upload]:
        with self._transaction() as database:
            query = "SELECT name, content FROM files WHERE batch = ? ORDER BY number"
            return [Upload(*row) for row in database.execute(query, (batch,))]

    def summaries(self, batch: int, start: int, count: int) -> list[Summary]:
        query = f"""{PROGRESS}
            SELECT position, id, title, CASE WHEN error IS NOT NULL THEN 'failed'
                WHEN confirmed THEN 'confirmed' WHEN NOT confirmed THEN 'started' ELSE 'new' END
            FROM records LEFT JOIN progress USING (batch, position)
            WHERE batch = :batch AND position >= :start ORDER BY position LIMIT :count"""
        with self._transaction() as database:
            _batch(database, batch)
            rows = database.execute(query, {"batch": batch, "start": start, "count": count})
            return [Summary(*row) for row in rows]

    def reviews(self, batch: int, first: int, last: int) -> list[Review]:
        """Positions count from 1, and `last` is included."""
        span, where = (batch, first, last), "WHERE batch = ? AND position BETWEEN ? AND ?"
        with self._transaction() as database:
            reviews = {
                position: Review(
                    position,
                    Failure(id_, error) if document is None else decode(document, type=Document),
                    decode(suggestions, type=Suggestions) if suggestions else None,
                    [],
                )
                for position, id_, error, document, suggestions in database.execute(
                    "SELECT position, id, error, document, suggestions "
                    f"FROM records {where} ORDER BY position",
                    span,
                )
            }
            query = f"SELECT position, change FROM changes {where} ORDER BY number"
            for position, change in database.execute(query, span):
                reviews[position].changes.append(decode(change, type=Change))
        if not reviews:
            raise NotFoundError("no such record")
        return list(reviews.values())

    def review(self, batch: int, position: int) -> Review:
        return self.reviews(batch, position, position)[0]

    def keep_suggestions(self, batch: int, position: int, suggestions: Suggestions) -> None:
        """Only the first are kept, since decisions may already rest on them."""
        with self._writing() as database:
            database.execute(
                "UPDATE records SET suggestions = coalesce(suggestions, ?) "
                "WHERE batch = ? AND position = ?",
                (_json(suggestions), batch, position),
            )

    def add_change(self, batch: int, position: int, change: Change) -> None:
        with self._writing() as database:
            database.execute(
                "INSERT INTO changes (batch, position, change) "
                "SELECT batch, position, ? FROM records WHERE batch = ? AND position = ?",
                (_json(change), batch, position),
            )

    def undo(self, batch: int, position: int) -> None:
        """Forget a record's last change, if it has one."""
        with self._writing() as database:
            database.execute(
                "DELETE FROM changes WHERE number = "
                "(SELECT max(number) FROM changes WHERE batch = ? AND position = ?)",
                (batch, position),
            )


def _batch(database: sqlite3.Connection, batch: int) -> Batch:
    query = f"""{PROGRESS}
        SELECT id, name, created, method, language,
            (SELECT max(position) FROM records WHERE batch = :batch),
            (SELECT count(*) FROM progress WHERE confirmed), (SELECT count(*) FROM progress),
            coalesce(columns, '{{}}')
        FROM batches WHERE id = :batch"""
    row = database.execute(query, {"batch": batch}).fetchone()
    if row is None:
        raise NotFoundError("no such batch")
    *fields, columns = row
    return msgspec.structs.replace(Batch(*fields), columns=decode(columns, type=dict[str, str]))
