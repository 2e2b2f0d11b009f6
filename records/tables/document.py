"""A file as UTF-8 text in blocks of whole lines, however it is packed. Knows nothing of gaze."""

import codecs
import gzip
import io
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.binary import UnreadableError, parquet_text, workbook_text

MAX_BYTES = 4_000_000_000
MAX_LINES = 10_000_000
#: Recordings shrink 3 to 30 times when compressed. This refuses a bomb before it is unpacked.
MAX_EXPANSION = 200
MAX_HEADER_LINE = 200
HEAD_BYTES = 2**17
BLOCK_BYTES = 2**21


class Document:
    """A source that is being read. ``progress`` is told how far."""

    def __init__(self, path: Path, progress: Callable[[float], None] | None = None) -> None:
        self.path = path
        self.progress = progress or (lambda _fraction: None)
        #: What its reader has found out about the screen, by the names of ``Screen``'s fields.
        self.geometry: dict[str, float] = {}

    @cached_property
    def head(self) -> bytes:
        """The first lines."""
        with closing(self._text(HEAD_BYTES)) as pieces:
            return next(pieces, (b"", 1.0))[0]

    def blocks(self, skip_bytes: int = 0) -> Iterator[tuple[int, bytes]]:
        """Yield the text after a part of ``head``, in blocks, each with its first line's number."""
        line, rest = 1 + self.head.count(b"\n", 0, skip_bytes), b""
        for piece, fraction in self._text(BLOCK_BYTES):
            text, skip_bytes = rest + piece[skip_bytes:], max(0, skip_bytes - len(piece))
            end = len(text) if fraction == 1 else _end_of_rows(text)
            block, rest = text[:end], text[end:]
            first, line = line, line + count_lines(block)
            if line > MAX_LINES:
                raise self.refusal(f"more than {MAX_LINES:,} lines. Split the file.")
            if len(rest) > BLOCK_BYTES:
                raise self.error(line, "a row is longer than 2 MB")
            if block:
                yield first, block
            self.progress(min(fraction, 0.99))
        if rest:
            yield line, rest

    def refusal(self, cause: str) -> PursuitLabError:
        """Return the error to raise about the file."""
        return PursuitLabError(f"{self.path}: {cause}")

    def error(self, line: int, cause: str) -> PursuitLabError:
        """Return the error to raise about a line."""
        return PursuitLabError(f"{self.path}, line {line}: {cause}")

    def check_size(self, unpacked_bytes: int, packed_bytes: int) -> None:
        """Refuse what is, or unpacks to, more than any recording."""
        if unpacked_bytes > MAX_BYTES:
            raise self.refusal(f"more than {MAX_BYTES / 1e9:g} GB of text. Split the file.")
        if unpacked_bytes > max(MAX_EXPANSION * packed_bytes, 10 * BLOCK_BYTES):
            raise self.refusal(
                f"it unpacks to more than {MAX_EXPANSION} times its size, as no recording does"
            )

    def _text(self, size: int) -> Generator[tuple[bytes, float], None, None]:
        """Yield pieces of the text, each with the fraction of the file that is behind it."""
        try:
            with self.path.open("rb") as file:
                yield from self._decoded(file, size)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.refusal("the compressed file is damaged or cut short") from None
        except OSError as error:
            raise self.refusal(f"cannot be read: {error.strerror}") from None

    def _decoded(self, file: io.BufferedReader, size: int) -> Iterator[tuple[bytes, float]]:
        packed_bytes = self.path.stat().st_size
        self.check_size(packed_bytes, packed_bytes)
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        start = stream.peek(4)[:4]
        if convert := {b"PK\3\4": workbook_text, b"PAR1": parquet_text}.get(start):
            if stream is not file:
                raise self.refusal("unpack this file first: its format is compressed already")
            yield from self._converted(convert(file, lambda n: self.check_size(n, packed_bytes)))
            return
        decode = _decoder(
            "utf-16" if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
        )
        is_last = False
        while not is_last:
            piece = stream.read(size)
            self.check_size(stream.tell(), file.tell())
            is_last = len(piece) < size
            yield (
                decode(piece, is_last),
                1.0 if is_last else min(file.tell() / max(packed_bytes, 1), 0.99),
            )

    def _converted(self, pieces: Iterator[tuple[bytes, float]]) -> Iterator[tuple[bytes, float]]:
        try:
            yield from pieces
        except PursuitLabError:
            raise
        except UnreadableError as error:
            raise self.refusal(str(error)) from None
        except Exception:  # The libraries raise errors of any kind about a damaged file.
            raise self.refusal("it is damaged, or neither an xlsx workbook nor Parquet") from None


def _decoder(encoding: str) -> Callable[[bytes, bool], bytes]:
    """Return a function that turns each next piece into UTF-8 with plain line breaks."""
    text = codecs.getincrementaldecoder(encoding)("backslashreplace")
    lines = io.IncrementalNewlineDecoder(text, translate=True)

    def decode(piece: bytes, is_last: bool) -> bytes:
        waiting, flags = lines.getstate()
        is_plain = encoding != "utf-16" and piece.isascii() and b"\r" not in piece
        # The lowest flag is a carriage return that waits for its line feed.
        if is_plain and not (waiting or flags & 1):
            return piece
        return lines.decode(piece, is_last).encode()

    return decode


def count_lines(text: bytes) -> int:
    """Count the line breaks, several times as fast as ``bytes.count``."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def _end_of_rows(text: bytes) -> int:
    """Return the end of the last whole line, or the start of a quoted cell's that it is within."""
    end = text.rfind(b"\n") + 1
    quote = text.rfind(b'"', max(0, end - 10_000), end)
    start = text.rfind(b"\n", 0, max(quote, 0)) + 1
    is_open = quote > 0 and text[quote - 1] in b",;\t| \n" and text.count(b'"', start, end) % 2
    return start if is_open and start else end
