"""Files and folders that appear whole or not at all, and are private to their owner."""

import secrets
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pursuitlab.records.errors import PursuitLabError

_PREFIX = ".pursuitlab-draft-"
_MOVES, _MOVE_PAUSE_S = 20, 0.1


@contextmanager
def draft_files(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[Path]]:
    """Give places to write the files of one folder, and move them to ``paths`` when all are."""
    with _beside(paths[0]) as folder:
        _require_room(paths, overwrite)
        drafts = [folder / path.name for path in paths]
        yield drafts
        _require_room(paths, overwrite)
        for draft, path in zip(drafts, paths, strict=True):
            _keep_private(draft)
            _move(draft, path.resolve())


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """Give a folder to fill, which then becomes ``path``. That must be new or empty."""
    with _beside(path) as folder:
        require_empty(path)
        (draft := folder / "draft").mkdir()
        yield draft
        for each in (draft, *draft.rglob("*")):
            _keep_private(each)
        require_empty(path)
        if path.exists():  # It may be a mount point or somebody's working folder, so it stays.
            for each in list(draft.iterdir()):
                _move(each, path / each.name)
        else:
            _move(draft, path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    """Give a folder on the same disk as ``path``, from which moving is a single step."""
    try:
        place = path if path.is_dir() else path.resolve().parent
        # Not tempfile: where Windows denies access, it tries two billion other names.
        (folder := place / f"{_PREFIX}{secrets.token_hex(4)}").mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        cause = error.strerror if path.parent.is_dir() else f"there is no folder {path.parent}"
        raise PursuitLabError(f"{path}: cannot be written: {cause or error}") from None


def _keep_private(path: Path) -> None:
    with suppress(OSError):  # A memory stick or a share may have no permissions to set.
        path.chmod(0o700 if path.is_dir() else 0o600)


def _move(draft: Path, path: Path) -> None:
    """Windows refuses while either is open elsewhere, as a new file is in a virus scanner."""
    for _ in range(_MOVES):
        try:
            draft.replace(path)
        except PermissionError:
            time.sleep(_MOVE_PAUSE_S)
        else:
            return
    raise PursuitLabError(f"{path}: cannot be written: it is open in another program, or read-only")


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
