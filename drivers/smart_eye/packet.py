"""Smart Eye Pro's packets: a header, then items of an id, a length and a value, all big-endian."""

import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

from pursuitlab.drivers.smart_eye.items import ITEMS, Kind

#: Lists and structures may hold each other, but no known item nests more than once.
DEEPEST = 8

_START = b"SEPD\x00\x04"
_HEADER = struct.Struct(">6sH")
_ITEM = struct.Struct(">HH")
_COUNT = struct.Struct(">H")
_HIT_POINTS = struct.Struct(">6d")
_NUMBERS = {
    kind: struct.Struct(f">{layout}")
    for kind, layout in {
        Kind.U8: "B",
        Kind.U16: "H",
        Kind.U32: "I",
        Kind.S32: "i",
        Kind.U64: "Q",
        Kind.F32: "f",
        Kind.F64: "d",
        Kind.POINT_2D: "2d",
        Kind.VECTOR_2D: "2d",
        Kind.POINT_3D: "3d",
        Kind.VECTOR_3D: "3d",
        Kind.QUATERNION: "4d",
    }.items()
}
#: A marker is an error, a time stamp in some versions, a camera's clock and index, and its data.
_MARKERS = struct.Struct(">iQQBQ"), struct.Struct(">iQBQ")
_IDS = {name: (number, kind) for number, (name, kind) in ITEMS.items()}


class MalformedPacketError(ValueError):
    """The datagram is no Smart Eye packet, or a damaged one."""


class Hit(NamedTuple):
    """Where a line of sight meets an object, in the world's frame and in the object's own."""

    world_m: tuple[float, ...]
    on_object: tuple[float, ...]
    name: str


def decode(datagram: bytes, wanted: Mapping[int, tuple[str, Kind]] = ITEMS) -> dict[str, Any]:
    """Return the ``wanted`` items by name, and skip the rest. An intersection is a list of hits."""
    items = {}
    try:
        if _HEADER.unpack_from(datagram) != (_START, len(datagram) - _HEADER.size):
            raise MalformedPacketError("the header is wrong")
        end, size = _HEADER.size, len(datagram)
        while end < size:
            number, length = _ITEM.unpack_from(datagram, end)
            end += _ITEM.size + length
            if number in wanted:
                name, kind = wanted[number]
                items[name], used = _value(kind, datagram[end - length : end], 0, 0)
                if used != length:
                    raise MalformedPacketError(f"{name} has the wrong length")
    except struct.error:
        raise MalformedPacketError("a value is cut short") from None
    if end > size:
        raise MalformedPacketError("the last item is cut short")
    return items


def encode(items: Mapping[str, Any]) -> bytes:
    """Return a packet of numbers, points and intersections."""
    body = b"".join(_encoded_item(name, value) for name, value in items.items())
    return _HEADER.pack(_START, len(body)) + body


def _value(kind: int, data: bytes, at: int, depth: int) -> tuple[Any, int]:
    if layout := _NUMBERS.get(kind):  # type: ignore[call-overload]
        numbers = layout.unpack_from(data, at)
        return numbers[0] if len(numbers) == 1 else numbers, at + layout.size
    if kind == Kind.TEXT:
        return _text(data, at)
    (count,) = _COUNT.unpack_from(data, at)
    at += _COUNT.size
    if kind == Kind.HITS or (kind == Kind.HIT and count <= 1):
        return _hits(count, data, at)
    if kind in (Kind.LIST, Kind.STRUCTURE) and depth < DEEPEST:
        return _members(kind == Kind.STRUCTURE, count, data, at, depth + 1)
    if kind == Kind.MARKER and count <= 1:
        layout = _MARKERS[len(data) - at < _MARKERS[0].size]
        return (layout.unpack_from(data, at), at + layout.size) if count else (None, at)
    raise MalformedPacketError(f"a value of kind {kind} cannot be read")


def _text(data: bytes, at: int) -> tuple[str, int]:
    start = at + _COUNT.size
    end = start + _COUNT.unpack_from(data, at)[0]
    return data[start:end].decode(errors="replace"), end


def _hits(count: int, data: bytes, at: int) -> tuple[list[Hit], int]:
    hits = []
    for _ in range(count):
        points = _HIT_POINTS.unpack_from(data, at)
        name, at = _text(data, at + _HIT_POINTS.size)
        hits.append(Hit(points[:3], points[3:], name))
    return hits, at


def _members(named: bool, count: int, data: bytes, at: int, depth: int) -> tuple[Any, int]:
    members = []
    for _ in range(count):
        name, at = _text(data, at) if named else ("", at)
        value, at = _value(_COUNT.unpack_from(data, at)[0], data, at + _COUNT.size, depth)
        members.append((name, value))
    return dict(members) if named else [value for _, value in members], at


def _encoded_item(name: str, value: Any) -> bytes:
    number, kind = _IDS[name]
    if kind in (Kind.HIT, Kind.HITS):
        payload = _COUNT.pack(len(value)) + b"".join(map(_encoded_hit, value))
    else:
        payload = _NUMBERS[kind].pack(*(value if isinstance(value, tuple | list) else [value]))
    return _ITEM.pack(number, len(payload)) + payload


def _encoded_hit(hit: Hit) -> bytes:
    name = hit.name.encode()
    return _HIT_POINTS.pack(*hit.world_m, *hit.on_object) + _COUNT.pack(len(name)) + name
