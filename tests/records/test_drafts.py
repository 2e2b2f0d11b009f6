import errno
import os
from pathlib import Path
from unittest.mock import Mock

import pytest

from pursuitlab.records.drafts import draft_files, draft_folder
from pursuitlab.records.errors import PursuitLabError

DENIED = PermissionError(errno.EACCES, "Access is denied")


def write(path):
    with draft_files([path], overwrite=True) as [draft]:
        draft.write_text("new")


def refuse_moves(monkeypatch, times):
    refusals = [DENIED] * times

    def replace(draft, path):
        if refusals:
            raise refusals.pop()
        os.replace(draft, path)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("pursuitlab.records.drafts._MOVE_PAUSE_S", 0)


def test_a_folder_that_is_held_for_a_moment_still_appears(tmp_path, monkeypatch):
    refuse_moves(monkeypatch, 3)
    with draft_folder(tmp_path / "backup") as draft:
        (draft / "a").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "backup"]


def test_a_file_that_is_open_elsewhere_is_named_and_kept(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv").write_text("old")
    refuse_moves(monkeypatch, 1000)
    with pytest.raises(PursuitLabError, match=r"table\.csv.*open in another program"):
        write(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_disk_without_permissions_takes_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "chmod", Mock(side_effect=OSError(errno.ENOTSUP, "Not supported")))
    write(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == "new"


def test_a_denied_folder_is_tried_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "mkdir", mkdir := Mock(side_effect=DENIED))
    with pytest.raises(PursuitLabError, match="Access is denied"):
        write(tmp_path / "table.csv")
    assert mkdir.call_count == 1
