import multiprocessing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from ring_flood import ROW, flood, numbered

from pursuitlab.drivers.ring import Ring, RingReader


@given(st.integers(1, 20), st.lists(st.tuples(st.integers(0, 50), st.booleans()), max_size=30))
def test_a_reader_gets_the_newest_rows_in_order_and_counts_the_rest(capacity, pushes):
    ring = Ring(ROW, capacity)
    reader, unread, missed = RingReader(ring), [], 0
    for count, then_read in pushes:
        unread += range(ring.written, ring.written + count)
        ring.push(numbered(ring.written, count))
        if then_read:
            assert reader.read()["values"][:, 0].tolist() == unread[-capacity:]
            missed, unread = missed + max(len(unread) - capacity, 0), []
            assert reader.missed == missed


def test_readers_keep_their_own_places_and_their_rows():
    ring = Ring(ROW, 8)
    early = RingReader(ring)
    ring.push(numbered(0, 3))
    late = RingReader(ring)
    ring.push(numbered(3, 2))
    rows = early.read()
    assert late.read()["values"][:, 0].tolist() == [3, 4]
    ring.push(numbered(5, 8))
    assert rows["values"][:, 0].tolist() == [0, 1, 2, 3, 4]
    assert ring.latest(2)["values"][:, 0].tolist() == [11, 12]


def test_no_row_is_torn_while_another_process_overruns_the_reader():
    ring, total = Ring(ROW, 16), 400_000
    reader, received, last = RingReader(ring), 0, -1
    writer = multiprocessing.get_context("spawn").Process(target=flood, args=(ring, total))
    writer.start()
    while received + reader.missed < total and writer.exitcode in (None, 0):
        values = reader.read()["values"]
        if len(values):
            assert (values == values[:, :1]).all()
            assert values[0, 0] > last
            assert (np.diff(values[:, 0]) == 1).all()
            received, last = received + len(values), values[-1, 0]
    writer.join()
    assert received + reader.missed == total
    assert reader.missed > 0
