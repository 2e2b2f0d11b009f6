"""A ring buffer in shared memory: one writer that never waits, any number of readers."""

import ctypes
import threading
from multiprocessing.sharedctypes import RawArray

import numpy as np

from pursuitlab.records.arrays import Ints, Records

_CLAIMED, _WRITTEN = 0, 1
_HEADER_BYTES = 64
_ORDERING = threading.Lock()


def _keep_order() -> None:
    # A release followed by an acquire stops ARM processors from reordering the memory accesses
    # on either side. The lock is private to the process, so no reader can hold up the writer.
    with _ORDERING:
        pass
    with _ORDERING:
        pass


class Ring:
    """The latest ``capacity`` rows of a stream. Pass it to a process as an argument at its start.

    The memory has no name, so the system frees it with its last process, however that ends.
    """

    def __init__(self, dtype: np.dtype[np.void], capacity: int) -> None:
        self.dtype = dtype
        self.capacity = capacity
        self._memory = RawArray(ctypes.c_byte, _HEADER_BYTES + capacity * dtype.itemsize)
        self._map()

    def _map(self) -> None:
        memory = memoryview(self._memory)
        self._counts: Ints = np.frombuffer(memory, np.int64, 2)
        # Opaque rows are copied as one block; named fields would be copied one by one.
        self._opaque = np.dtype((np.void, self.dtype.itemsize))
        self._rows: Records = np.frombuffer(memory, self._opaque, offset=_HEADER_BYTES)

    def __getstate__(self) -> dict[str, object]:
        return {"dtype": self.dtype, "capacity": self.capacity, "_memory": self._memory}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._map()

    @property
    def written(self) -> int:
        """How many rows have ever been pushed."""
        return int(self._counts[_WRITTEN])

    def push(self, rows: Records) -> None:
        """Append rows, overwriting the oldest."""
        end = self.written + len(rows)
        kept = rows[-self.capacity :].view(self._opaque)
        # A writer that was killed in mid-push may have spoiled rows further ahead than this push.
        self._counts[_CLAIMED] = max(end, self._counts[_CLAIMED])
        _keep_order()
        first = (end - len(kept)) % self.capacity
        before_wrap = min(len(kept), self.capacity - first)
        self._rows[first : first + before_wrap] = kept[:before_wrap]
        self._rows[: len(kept) - before_wrap] = kept[before_wrap:]
        _keep_order()
        self._counts[_WRITTEN] = end

    def since(self, cursor: int) -> tuple[Records, int]:
        """Copy the rows from number ``cursor`` on that are still whole; also return their end."""
        end = self.written
        _keep_order()
        start = max(cursor, end - self.capacity, 0)
        first = start % self.capacity
        last = first + end - start
        rows = np.concatenate([self._rows[first:last], self._rows[: max(last - self.capacity, 0)]])
        _keep_order()
        overwritten = int(self._counts[_CLAIMED]) - self.capacity - start
        return rows[max(overwritten, 0) :].view(self.dtype), end

    def latest(self, count: int) -> Records:
        """Copy up to ``count`` of the newest rows."""
        return self.since(self.written - count)[0]


class RingReader:
    """One consumer's place in a ring, starting at the ring's present end."""

    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._cursor = ring.written
        #: How many rows were overwritten before this reader came for them.
        self.missed = 0

    def read(self) -> Records:
        """Return the rows pushed since the last call."""
        rows, end = self._ring.since(self._cursor)
        self.missed += end - self._cursor - len(rows)
        self._cursor = end
        return rows
