import json
import struct
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data

from pursuitlab.drivers.smart_eye.items import ITEMS
from pursuitlab.drivers.smart_eye.packet import Hit, MalformedPacketError, decode, encode

CAPTURE = DATA / "smart-eye" / "SEP_DEFAULT_LICENSE_ALL_OUTPUT.bin"
LIST, MARKER = 0x0006, 0x03A0


def packet(*items):
    body = b"".join(struct.pack(">HH", number, len(data)) + data for number, data in items)
    return b"SEPD" + struct.pack(">HH", 4, len(body)) + body


def plain(value):
    if isinstance(value, Hit):
        return dict(
            zip(["worldPoint", "objectPoint", "objectName"], map(plain, value), strict=True)
        )
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


@needs_data
def test_every_item_of_a_real_packet_has_its_known_value():
    expected = json.loads(CAPTURE.with_suffix(".decoded.json").read_text())
    items = decode(CAPTURE.read_bytes())
    assert len(items) == len(expected) == 140
    assert {name: plain(value) for name, value in items.items()} == {
        item["name"]: item["value"] for item in expected
    }


@needs_data
def test_the_emulators_encoding_is_the_real_packets():
    real = CAPTURE.read_bytes()
    for name in ("FrameNumber", "TimeStamp", "LeftEyePosition", "HeadClosestWorldIntersection"):
        assert encode({name: decode(real)[name]})[8:] in real


def test_a_short_last_item_counts_and_unknown_ones_are_skipped():
    assert decode(bytes.fromhex("5345504400040008000100040000459B")) == {"FrameNumber": 17819}
    assert decode(packet((0x7777, b"new"), (0x0390, b"\1"))) == {"LeftEyelidState": 1}
    assert decode(packet()) == {}


def test_structures_text_and_both_kinds_of_marker_are_read():
    structure = (
        b"\0\1\0\x0c" + b"\0\2" + b"\0\1a\0\3\xff\xff\xff\xfe" + b"\0\1\xe5\0\x11\x3f\xc0\0\0"
    )
    assert decode(packet((LIST, structure))) == {"CameraPositions": [{"a": -2, "\ufffd": 1.5}]}
    for layout, values in ((">HiQQBQ", (0, 5, 6, 1, 9)), (">HiQBQ", (0, 6, 1, 9))):
        assert decode(packet((MARKER, struct.pack(layout, 1, *values)))) == {"UserMarker": values}
    assert decode(packet((MARKER, b"\0\0"))) == {"UserMarker": None}


@pytest.mark.parametrize(
    "datagram",
    [
        b"",
        b"SEPD\0\5\0\0",
        packet((1, bytes(4)))[:-1],
        packet((1, bytes(4))) + b"\0",
        packet((1, bytes(5))),
        b"SEPD\0\4\0\4\x77\x77\0\1",
        packet((0x0040, b"\0\2")),
        packet((0x0042, b"\xff\xff")),
        packet((0x0056, b"\0\5ab")),
        packet((LIST, b"\0\1\0\x0b" * 16000)),
        packet((LIST, b"\0\1\0\x12\0\0")),
    ],
    ids=lambda datagram: datagram[4:18].hex(),
)
def test_damage_is_refused(datagram):
    with pytest.raises(MalformedPacketError):
        decode(datagram)


SMALL_WORDS = st.lists(st.integers(0, 22), max_size=30).map(
    lambda w: struct.pack(f">{len(w)}H", *w)
)
ANY_ITEM = st.tuples(
    st.sampled_from([LIST, MARKER, 0x40, 0x42]) | st.sampled_from(list(ITEMS)),
    st.binary(max_size=80) | SMALL_WORDS,
)


@settings(max_examples=200)
@given(st.lists(ANY_ITEM, max_size=3))
def test_any_items_are_read_or_refused(items):
    with suppress(MalformedPacketError):
        assert len(decode(packet(*items))) == len({number for number, _ in items})
