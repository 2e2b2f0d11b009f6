import pytest

from pursuitlab.app.exchange import mappings
from pursuitlab.records.reading import ColumnMapping


@pytest.mark.parametrize(("name", "stem"), [("my lab", "my-lab"), ("CON", "CON-2")])
def test_a_mapping_gets_a_name_that_any_system_allows(tmp_path, monkeypatch, name, stem):
    monkeypatch.setattr(mappings, "mappings_folder", lambda: tmp_path)
    mapping = ColumnMapping(time="t", time_unit="s", gaze_x="x", unit="deg", origin="centre")
    assert mappings.save_mapping(mapping, name).stem == stem
    assert mappings.saved_mappings(["t", "x"]) == {stem: mapping}
