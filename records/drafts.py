"""Files and folders that appear whole or not at all, and are private to their owner."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pursuitlab.records.errors import PursuitLabError

_PREFIX = ".pursuitlab-draft-"


@contextmanager
def draft_files(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[Path]]:
    """Give places to write the files of one folder, and move them to ``paths`` when all are."""
    with _beside(paths[0]) as folder:
        _require_room(paths, overwrite)
        drafts = [folder / path.name for path in paths]
        yield drafts
        _require_room(paths, overwrite)
        for draft, path in zip(drafts, paths, strict=True):
            draft.chmod(0o600)
            draft.replace(path.resolve())


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """Give a folder to fill, which then becomes ``path``. That must be new or empty."""
    with _beside(path) as folder:
        require_empty(path)
        (draft := folder / "draft").mkdir()
        yield draft
        for each in (draft, *draft.rglob("*")):
            each.chmod(0o700 if each.is_dir() else 0o600)
        require_empty(path)
        if path.exists():  # It may be a mount point or somebody's working folder, so it stays.
            for each in list(draft.iterdir()):
                each.rename(path / each.name)
        else:
            draft.rename(path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """Give a folder on the same disk as ``path``, from which moving is a single step."""
    try:
        place = path if path.is_dir() else path.resolve().parent
        with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=place) as folder:
            yield Path(folder)
    except OSError as error:
        cause = error.strerror if path.parent.is_dir() else f"there is no folder {path.parent}"
        raise PursuitLabError(f"{path}: cannot be written: {cause or error}") from None


def _require_room(paths: Sequence[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise PursuitLabError(f"{path}: cannot be written: it is not an ordinary file")
        if path.exists() and not overwrite:
            raise PursuitLabError(f"{path}: it exists. Choose another name, or --overwrite it.")


def require_empty(path: Path) -> None:
    """Raise unless a path is free, or an empty folder."""
    is_empty = path.is_dir() and all(each.name.startswith(_PREFIX) for each in path.iterdir())
    if path.exists() and not is_empty:
        raise PursuitLabError(f"{path}: this exists already. Choose a new or an empty folder.")
