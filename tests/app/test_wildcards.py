from pursuitlab.app.cli.main import _own_words


def test_a_star_is_expanded_where_the_shell_does_not(tmp_path, monkeypatch):
    (folder := tmp_path / "[day 1]").mkdir()
    for name in ("b.csv", "a.csv", "c.txt"):
        (folder / name).touch()
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        patch.setattr("sys.argv", ["pursuitlab", f"{folder / '*.csv'}", "TRIAL * {x_px}"])
        words = _own_words()
    assert words == [str(folder / "a.csv"), str(folder / "b.csv"), "TRIAL * {x_px}"]
