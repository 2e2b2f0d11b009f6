"""Which norm a study's trials are compared with."""

from pathlib import Path

from pursuitlab.records.study.index import StudyIndex


class StudyNorms(StudyIndex):
    """The part of a ``Study`` that remembers its norm."""

    def choose_norm(self, path: Path | None) -> None:
        """Make a norm the one that each trial is compared with, or choose none."""
        with self._database.writing() as connection:
            connection.execute("DELETE FROM chosen_norm")
            if path is not None:
                connection.execute("INSERT INTO chosen_norm VALUES (?)", [self._stored(path)])

    def chosen_norm(self) -> Path | None:
        """Return the file of the chosen norm, if there is one."""
        rows = self._select("SELECT path FROM chosen_norm")
        return self.path / rows[0][0] if rows else None

    def _stored(self, path: Path) -> str:
        """Return a path such that a norm inside the study's folder moves with it."""
        path, folder = path.resolve(), self.path.resolve()
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
