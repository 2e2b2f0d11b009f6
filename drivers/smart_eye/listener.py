"""A UDP port that hears one computer."""

import socket
from collections.abc import Iterator
from contextlib import suppress

from pursuitlab.records.errors import PursuitLabError

LOOPBACK = "127.0.0.1"
#: A packet with every item is over 2 kB, and a shorter read would cut it off.
LARGEST_DATAGRAM = 65535
#: What the system is asked to keep while nobody reads. It may grant less.
BACKLOG_BYTES = 2**22
#: One read ends after this much, so that no flood can hold it. An empty datagram has its cost too.
BYTES_PER_READ = 2**19
DATAGRAM_COST = 256


class Listener:
    """Listens on loopback or, given the sender, only on the network that leads to it."""

    def __init__(self, port: int, sender: str | None) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._sender = socket.gethostbyname(sender) if sender else None
            self._socket.bind((_facing(self._sender) if self._sender else LOOPBACK, port))
        except (OSError, ValueError, TypeError) as error:
            self._socket.close()
            raise PursuitLabError(
                f"Cannot listen to {sender or 'this computer'} on UDP port {port}: "
                f"{getattr(error, 'strerror', None) or error}. Check the address and the cable, "
                "and that no other program has the port."
            ) from None
        self._socket.setblocking(False)
        with suppress(OSError):  # Where Linux grants less, macOS refuses.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BACKLOG_BYTES)
        self.host, self.port = self._socket.getsockname()
        #: The last other computer whose datagram was ignored.
        self.stranger: str | None = None

    def datagrams(self) -> Iterator[bytes]:
        """Yield what has come from the sender, without waiting."""
        left = BYTES_PER_READ
        while left > 0:
            try:
                datagram, (host, _) = self._socket.recvfrom(LARGEST_DATAGRAM)
            except OSError:  # Nothing is left, or the network is down: the port outlasts both.
                return
            left -= len(datagram) + DATAGRAM_COST
            if self._sender in (None, host):
                yield datagram
            else:
                self.stranger = host

    def close(self) -> None:
        """Free the port."""
        self._socket.close()


def _facing(host: str) -> str:
    """Return our address on the route to a host. Connecting a UDP socket sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 9))
        return str(probe.getsockname()[0])
