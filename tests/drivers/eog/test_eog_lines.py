import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.drivers.eog.counting import Counter
from pursuitlab.drivers.eog.lines import LineReader
from pursuitlab.drivers.eog.settings import EogSettings, Wiring
from pursuitlab.drivers.trackers import tracker_settings
from pursuitlab.records.errors import PursuitLabError


@pytest.mark.parametrize(
    "line",
    [
        b"1.5,-2\r\n",
        b"1.5\t-2\n",
        b"  1.5   -2 \r",
        b"1.5, -2,\r\n\r\n",
        b"1.5,-2;\n",
        b"1,5;-2,0\n",
        b"1,5\t-2\n",
        b"H:1.5,V:-2\n",
        b"ch1 = +1.5 ch2 = -2e0\n",
    ],
)
def test_lines_as_sketches_print_them(line):
    rows = LineReader(Wiring()).rows(b"\xff\x00Ready, 2 channels\r\n2\n" + line * 8)
    assert len(rows) >= 6
    assert (rows[:, :2] == [1.5, -2]).all()


def test_what_is_unreadable_keeps_its_place_as_nan():
    reader = LineReader(Wiring(uv_per_unit=2, zero=512))
    reader.rows(b"512,512\n" * 3)
    rows = reader.rows(b"513,ovf\n513,51513,510\n13\ninf,510\n" + b"9" * 9000 + b",1\n511,514\n")
    nan = np.nan
    expected = [[2, nan], [nan, nan], [nan, nan], [nan, -4], [nan, nan], [-2, 4]]
    np.testing.assert_array_equal(rows[:, :2], expected)


@given(st.binary(max_size=300), st.lists(st.integers(0, 400), max_size=8))
def test_no_bytes_break_it_and_cuts_do_not_matter(noise, cuts):
    stream = b"1,2\n" * 5 + noise + b"\n" + b"3,4\n" * 5
    reader, edges = LineReader(Wiring()), [0, *sorted(cuts), len(stream)]
    pieces = [reader.rows(stream[edges[k] : edges[k + 1]]) for k in range(len(edges) - 1)]
    np.testing.assert_array_equal(np.concatenate(pieces), LineReader(Wiring()).rows(stream))
    assert np.concatenate(pieces)[-1, :2].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("stream", "words"), [(b"512\n" * 200, "end at column 1"), (b"\xf8\x80" * 400, "baud rate")]
)
def test_a_useless_stream_is_explained(stream, words):
    reader = LineReader(Wiring())
    assert len(reader.rows(stream)) == 0
    assert words in reader.complaint
    reader.rows(b"\n" + b"1,2\n" * 4)
    assert reader.complaint is None


def places(counts, batch):
    """Return the true place of each row that is kept, and the place that it is given."""
    rows = np.column_stack([np.arange(len(counts))] * 2 + [counts]).astype(float)
    counter = Counter()
    kept = [counter.steps(rows[k : k + batch], most=500) for k in range(0, len(rows), batch)]
    return np.concatenate([r[:, 0] for r, _ in kept]), np.cumsum(
        np.concatenate([s for _, s in kept])
    )


@given(st.sampled_from([(0, 100), (0, 256), (1, 255), (0, 2**32)]), st.integers(1, 40))
def test_losses_are_counted_wherever_the_counter_wraps(cycle, batch):
    lowest, size = cycle
    counts = (lowest + (np.arange(900) + 77) % size).astype(float)
    counts[[5, 300, 301, *range(420, 450)]] = np.nan
    counts[[40, 600]] = [7, 99_999]
    true, given_places = places(counts, batch)
    assert len(true) == 900 - 35
    np.testing.assert_array_equal(given_places - 1, true)


def test_a_restart_and_a_repeat_are_no_losses():
    true, given_places = places([9000, 9001, 9001, 9002, 0, 1, 2, 3, 0, 1], 3)
    assert true.tolist() == [0, 1, 3, 4, 5, 6, 7, 8, 9]
    assert given_places.tolist() == list(range(1, 10))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"counter_column": "1"}, "must differ"),
        ({"horizontal_column": "0", "vertical_column": "0"}, "cannot both be 0"),
        ({"device": "cyton", "vertical_column": "9"}, "channels 1 to 8"),
    ],
)
def test_impossible_wiring_is_refused(values, words):
    with pytest.raises(PursuitLabError, match=words):
        tracker_settings("eog", values)


def test_a_cyton_keeps_its_own_rate_and_range():
    settings = EogSettings(device="cyton", rate_hz=500, uv_per_unit=3)
    assert (settings.rate_hz, settings.full_scale_uv) == (250, 187_500)
    assert list(EogSettings.model_fields)[:2] == ["port", "device"]
