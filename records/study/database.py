"""The study's SQLite file: opening it safely, and its failures in plain words."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import resources
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from pursuitlab.records.errors import PursuitLabError

FILE_NAME = "study.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"PLab", "big")
_CAUSES = {
    "disk is full": "the disk is full",
    "disk I/O error": "the disk is full or cannot be reached",
    "readonly": "the study is read-only",
    "unable to open": "the study's file cannot be opened",
    "locked": "another program is holding the study's file",
    "malformed": "the study's file is damaged",
    "not a database": "the study's file is damaged",
}


class StorageError(PursuitLabError):
    """The study could not be read or written. What was committed earlier is intact."""


def _uri(path: Path) -> str:
    """Unlike ``as_uri``, make no host of a Windows share's server, which SQLite would refuse."""
    return "file:" + quote(os.fsencode(path.resolve()), safe="")


class Database:
    """One connection for each thread, so that reading never waits for the recorder."""

    def __init__(self, folder: Path, *, writable: bool) -> None:
        self.folder = folder
        self._writable = writable
        self._connections: dict[int, sqlite3.Connection] = {}
        self._lock = FileLock(folder / "study.lock", timeout=0, mode=0o600, thread_local=False)
        with ExitStack() as on_failure, self._plain_errors():
            on_failure.callback(self.close)
            if writable:
                self._open_for_writing()
            elif not (folder / FILE_NAME).is_file() or self._is_new():
                hint = ". To read its tables, name the files" * any(folder.glob("*.csv"))
                raise StorageError(f"{folder}: this folder holds no study{hint}")
            on_failure.pop_all()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Give a connection that sees one state of the study throughout."""
        with self._plain_errors(), self._connection() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, *, as_reader: bool = False) -> Iterator[sqlite3.Connection]:
        """Give a connection whose changes all reach the disk, or none.

        ``as_reader`` allows it to an instance that only reads, for a line in a log.
        """
        with self._plain_errors(), ExitStack() as stack:
            connection = self._connection()
            if as_reader and not self._writable:
                connection.execute("PRAGMA query_only = FALSE")
                stack.callback(connection.execute, "PRAGMA query_only = TRUE")
            stack.enter_context(connection).execute("BEGIN IMMEDIATE")
            yield connection

    def checkpoint(self) -> None:
        """Bring the file itself up to date, for whoever copies it without its log.

        This waits for no reader, and what it cannot do stays safe in the log.
        """
        with suppress(sqlite3.Error):
            self._connection().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def rewrite(self) -> None:
        """Build the file anew and empty its log, so that neither holds a deleted row's bytes."""
        with self._plain_errors():
            connection = self._connection()
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StorageError(f"{self.folder}: {_CAUSES['locked']}")

    def close(self) -> None:
        """Close every connection and let another instance in."""
        while self._connections:
            connection = self._connections.popitem()[1]
            if self._lock.is_locked and not self._connections:
                # At rest a study is one file, which also opens from a read-only disk. If a
                # reader or a full disk prevents this, the write-ahead log stays valid as it is.
                with suppress(sqlite3.Error):
                    connection.execute("PRAGMA busy_timeout = 0")
                    connection.execute("PRAGMA journal_mode = DELETE")
            connection.close()
        self._lock.release()

    def discard(self) -> None:
        """Close the database and delete its files."""
        self.close()
        for path in (
            *(self.folder / (FILE_NAME + end) for end in ("", "-wal", "-shm")),
            Path(self._lock.lock_file),
        ):
            path.unlink(missing_ok=True)

    def _open_for_writing(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.folder / FILE_NAME).exists():
            (self.folder / FILE_NAME).touch(mode=0o600)
        self._is_new()  # Refuses a foreign or newer file before anything is written beside it.
        try:
            self._lock.acquire()
        except Timeout:
            message = "this study is open in another PursuitLab. Close that one first"
            raise StorageError(f"{self.folder}: {message}") from None
        connection = self._connection()
        connection.execute("PRAGMA journal_mode = WAL")
        if self._is_new():
            schema = (resources.files("pursuitlab.records.study") / "schema.sql").read_text("utf-8")
            connection.executescript(
                f"BEGIN; {schema} PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )

    def _is_new(self) -> bool:
        query = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
                   FROM pragma_application_id, pragma_user_version"""
        application_id, version, tables = self._connection().execute(query).fetchone()
        if tables and application_id != _APPLICATION_ID:
            raise StorageError(f"{self.folder}: {FILE_NAME} is not a PursuitLab study")
        if version > FORMAT_VERSION:
            raise StorageError(
                f"{self.folder}: this study has format {version}, from a newer PursuitLab; "
                f"this one reads format {FORMAT_VERSION}. Update PursuitLab to open it"
            )
        return not tables

    def _connection(self) -> sqlite3.Connection:
        thread = threading.get_ident()
        if thread not in self._connections:
            # Even a reader asks for write access, which SQLite needs to recover from a crash.
            address = f"{_uri(self.folder / FILE_NAME)}?mode=rw"
            connection = self._connections[thread] = sqlite3.connect(
                address, uri=True, isolation_level=None, check_same_thread=False
            )
            connection.executescript(
                # Without fullfsync, macOS leaves a commit in the disk's own cache.
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                f"PRAGMA query_only = {not self._writable};"
            )
        return self._connections[thread]

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            causes = (cause for sign, cause in _CAUSES.items() if sign in str(error))
            raise StorageError(f"{self.folder}: {next(causes, error)}") from error
        except OSError as error:
            cause = "this is a file, not a folder" if self.folder.is_file() else error.strerror
            raise StorageError(f"{self.folder}: {cause}") from error
