"""What ``safekeeping`` needs of a study's file."""

import sqlite3
from collections import Counter
from collections.abc import Callable

from pursuitlab.records.study.index import StudyIndex

#: About 4 MB, between two reports of progress.
_PAGES_PER_STEP = 1000


class StudyChecks(StudyIndex):
    """The part of a ``Study`` that checks and copies the file itself."""

    def faults(self) -> list[str]:
        """List the breaks in the file's structure and in the references between its tables."""
        broken = [line for (line,) in self._select("PRAGMA integrity_check") if line != "ok"]
        orphans = Counter((row[0], row[2]) for row in self._select("PRAGMA foreign_key_check"))
        return [f"the file is damaged: {' '.join(line.split())}" for line in broken] + [
            f"{count} of the {table} belong to {parent} that are missing"
            for (table, parent), count in orphans.items()
        ]

    def copy_into(self, copy: sqlite3.Connection, progress: Callable[[float], None]) -> None:
        """Copy the study as it is now, whatever is recorded meanwhile."""
        with self._database.reading() as connection:
            # Reading fixes the moment; otherwise each commit of the recorder would start it over.
            connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            connection.backup(
                copy,
                pages=_PAGES_PER_STEP,
                progress=lambda _, left, total: progress(1 - left / max(total, 1)),
            )
