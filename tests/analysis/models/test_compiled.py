import os

from pursuitlab.analysis.models.compiled import compiled


def double(x):
    return 2 * x


def test_a_cache_folder_that_windows_denies_is_given_up(tmp_path, monkeypatch):
    tries, real_open = [], os.open

    def denying(path, *rest):
        if "denied" not in str(path):
            return real_open(path, *rest)
        tries.append(path)
        assert len(tries) < 1000
        raise FileExistsError  # What tempfile makes of a refusal there.

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "denied"))
    monkeypatch.setattr(os, "open", denying)
    assert compiled(double).py_func is double
    assert tries
