"""The OpenBCI Cyton, through BrainFlow."""

from contextlib import suppress
from importlib.resources import files

import numpy as np
from brainflow import board_shim
from brainflow.board_shim import BoardIds, BoardShim, BrainFlowInputParams
from brainflow.exit_codes import BrainFlowError

from pursuitlab.drivers.eog.link import Link, open_port
from pursuitlab.drivers.eog.settings import CYTON_CHANNELS, CYTON_RATE_HZ, Wiring
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError

# BrainFlow asks for its native library by a module's name, which Python takes only from 3.12 on,
# and then falls back on pkg_resources, which no longer exists.
board_shim.files = lambda _: files("brainflow")

BUFFER_S = 120
#: What a board had under way when it was told to stop has arrived after this long.
DRAIN_S = 0.1


class CytonLink(Link):
    """A streaming board, each of whose two channels measures between its own pair of pins."""

    def __init__(self, wiring: Wiring) -> None:
        self._channels = (wiring.horizontal_column, wiring.vertical_column)
        _hush(wiring)
        BoardShim.disable_board_logger()
        parameters = BrainFlowInputParams()
        parameters.serial_port = wiring.port
        self._board = BoardShim(BoardIds.CYTON_BOARD, parameters)
        try:
            self._board.prepare_session()
            reply = self._board.config_board(_commands(self._channels))
            self._board.start_stream(int(BUFFER_S * CYTON_RATE_HZ))
        except (BrainFlowError, UnicodeDecodeError) as error:
            self.close()
            raise PursuitLabError(
                f"No Cyton answers on {wiring.port}. Is the board switched to PC, and the dongle "
                f"to GPIO 6? ({error})"
            ) from None
        if "Failure" in reply:
            self.close()
            raise PursuitLabError(f"The Cyton refused its channel settings: {reply[:80]!r}")

    def read(self) -> Floats:
        """Return the packets that BrainFlow has collected."""
        # Row 0 is the counter, and each channel's microvolts are in the row of its number.
        table = self._board.get_board_data()
        absent = np.full(table.shape[1], np.nan)
        return np.column_stack([*(table[n] if n else absent for n in self._channels), table[0]])

    def close(self) -> None:
        """Stop the stream, if the board is still there."""
        with suppress(BrainFlowError):
            self._board.release_session()


def _hush(wiring: Wiring) -> None:
    """Stop a board that was left streaming, whose packets would drown its greeting."""
    with open_port(wiring.port, wiring.baud) as port, suppress(OSError):
        port.write(b"s")
        port.timeout = DRAIN_S
        port.read(1 << 16)


def _commands(channels: tuple[int, int]) -> str:
    """Set the channels in use to gain 24, with bias and off the shared reference; the rest off."""
    return "".join(
        f"x{n}060100X" if n in channels else str(n) for n in range(1, CYTON_CHANNELS + 1)
    )
