"""The video drivers' accuracy and top rates, the parser under fuzzing, and the ring's cost."""

import multiprocessing
import socket
import struct
import sys
import threading
import time
import timeit
from contextlib import closing
from pathlib import Path

import numpy as np

from pursuitlab.analysis.measures import measure
from pursuitlab.drivers.eye import PROFILES
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.ring import Ring, RingReader
from pursuitlab.drivers.smart_eye.packet import Hit, MalformedPacketError, decode, encode
from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.clock import now_s
from pursuitlab.records.samples import FRAME, GAZE, blank

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import tobii_native
from driver_bench import SCREEN, drawn
from shared_data import DATA
from video_trials import through_smart_eye, through_tobii

CAPTURE = DATA / "smart-eye" / "SEP_DEFAULT_LICENSE_ALL_OUTPUT.bin"
STREAM_S, GRACE_S, READ_S = 3.0, 0.25, 0.01
HIT = [Hit((0.1, 0.2, 0.6), (500.0, 400.0, 0.0), "Screen")]


def accuracy():
    print("| Driver | Rate (Hz) | Trials | Worst gain error | Worst latency error (ms) |")
    print("|---|---|---|---|---|")
    targets = [drawn(design(PRESETS[name]).position_deg) for name in ("thesis-slow", "thesis-fast")]
    trials = [(target, profile) for target in targets for profile in PROFILES]
    for name, through, rates_hz in (
        ("Smart Eye", through_smart_eye, (60, 120)),
        ("Tobii", through_tobii, (60, 1200)),
    ):
        for rate_hz in rates_hz:
            errors = [
                (
                    axis.pursuit_gain - PROFILES[profile].pursuit_gain,
                    axis.pursuit_latency_s - PROFILES[profile].pursuit_latency_s,
                )
                for seed, (target, profile) in enumerate(trials)
                for axis in measure(
                    through(target, {"profile": profile, "rate_hz": rate_hz, "seed": seed})
                ).axes.values()
            ]
            gain, latency_s = np.abs(errors).max(axis=0)
            print(f"| {name} | {rate_hz} | {len(trials)} | {gain:.3f} | {1000 * latency_s:.1f} |")


def paced(rate_hz, send):
    start_s, sent = now_s(), 0
    while sent < (count := round(rate_hz * STREAM_S)):
        due = min(int((now_s() - start_s) * rate_hz) + 1, count)
        for index in range(sent, due):
            send(index, start_s + index / rate_hz)
        sent = due
        time.sleep(0.001)


def send_packets(port, rate_hz, template, ready):
    packet = bytearray(template)
    stamp_at = template.index(b"\0\3\0\x08") + 4
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:

        def send(index, time_s):
            struct.pack_into(">I", packet, 12, index)
            struct.pack_into(">Q", packet, stamp_at, round(time_s * 1e7))
            sender.sendto(packet, ("127.0.0.1", port))

        ready.set()
        paced(rate_hz, send)


def keeps_up(driver, rate_hz):
    """Read as the acquisition does. Return the share of a core used, or None if any is missing."""
    ring, start_s, cpu_s = Ring(GAZE, 2**17), now_s(), time.process_time()
    while now_s() - start_s < STREAM_S + GRACE_S:
        ring.push(driver.read())
        time.sleep(READ_S)
    load = (time.process_time() - cpu_s) / STREAM_S
    return load if ring.written == round(rate_hz * STREAM_S) else None


def opened(name, **values):
    surroundings = Surroundings(now_s, Ring(FRAME, 64), SCREEN)
    return closing(TRACKERS[name](tracker_settings(name, values), surroundings))


def smart_eye_load(rate_hz, template):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    ready = multiprocessing.Event()
    sender = multiprocessing.Process(target=send_packets, args=(port, rate_hz, template, ready))
    with opened("smarteye", port=port) as driver:
        sender.start()
        ready.wait()
        load = keeps_up(driver, rate_hz)
        sender.join()
    return load


def tobii_load(rate_hz):
    tobii, template = tobii_native.Tobii(now_s), tobii_native.sample(0)

    def send(_, time_s):
        stamp_us = round((time_s + tobii_native.SYSTEM_OFFSET_S) * 1e6)
        stamps = {"device_time_stamp": stamp_us, "system_time_stamp": stamp_us}
        tobii.send(tobii_native.GAZE, template | stamps)

    sender = threading.Thread(target=paced, args=(rate_hz, send))
    with opened("tobii", address=tobii_native.ADDRESS) as driver:
        sender.start()
        load = keeps_up(driver, rate_hz)
        sender.join()
    return load


def usual_packet():
    items = {"FrameNumber": 0, "TimeStamp": 0}
    for side in ("", "Left", "Right"):
        items |= {f"{side}GazeDirectionQ": 0.9, f"{side}ClosestWorldIntersection": HIT}
        items |= {f"{side}PupilDiameter": 0.004, f"{side}EyePosition": (0.0, 0.1, 0.0)}
    return encode(items)


def top_rates():
    print("| Driver | Device (Hz) | Share of a core at that rate | Sustained (Hz) | Times |")
    print("|---|---|---|---|---|")
    runs = {
        "Tobii": (1200, tobii_load),
        "Smart Eye, 14 items": (250, lambda rate_hz: smart_eye_load(rate_hz, usual_packet())),
    }
    if CAPTURE.is_file():
        runs["Smart Eye, all 140 items"] = 250, lambda hz: smart_eye_load(hz, CAPTURE.read_bytes())
    for name, (device_hz, load_at) in runs.items():
        loads = {}
        for times in (1, 5, 10, 20, 40, 80, 160):
            if not (load := load_at(times * device_hz) or load_at(times * device_hz)):
                break
            loads[times] = load
        best, usual = max(loads, default=0), loads.get(1, np.nan)
        print(f"| {name} | {device_hz} | {usual:.1%} | {best * device_hz} | {best} |")


def fuzzing(count=100_000):
    random = np.random.default_rng(0)
    seeds = [usual_packet(), *([CAPTURE.read_bytes()] if CAPTURE.is_file() else [])]
    refused = 0
    for index in range(count):
        data = np.frombuffer(seeds[index % len(seeds)], np.uint8).copy()
        at = random.integers(len(data), size=random.integers(1, 8))
        data[at] = random.choice([0, 1, 2, 11, 12, 14, 21, 255, random.integers(256)], len(at))
        try:
            decode(data.tobytes())
        except MalformedPacketError:
            refused += 1
    bodies = [
        b"\x77\x77\0\0" * 16000,
        b"\0\6" + struct.pack(">HH", 63002, 21000) + b"\0\0\0" * 21000,
        b"\0\x40\0\2\0\0" * 10900,
    ]
    packets = [b"SEPD\0\4" + struct.pack(">H", len(body)) + body for body in bodies]
    worst_s = max(best_s(lambda packet=packet: decode(packet), 1) for packet in packets)
    print(f"{count} mutated packets: {refused} refused, the rest read, no other error.")
    print(f"The slowest of three 64 kB packets of tiny items takes {1000 * worst_s:.0f} ms.")


def best_s(work, number):
    return min(timeit.repeat(work, timer=time.process_time, number=number)) / number


def ring_costs(capacity, batch=12):
    """Time the ring, and the two rolls and two stores of mne-lsl's ``StreamLSL._acquire``."""
    ring, rows = Ring(GAZE, capacity), blank(GAZE, batch)
    reader = RingReader(ring)
    channels = (GAZE.itemsize - 8) // 4
    buffers = [np.zeros((capacity, channels), np.float32), np.zeros(capacity)]
    chunks = [buffer[:batch].copy() for buffer in buffers]

    def roll():
        for index, chunk in enumerate(chunks):
            buffers[index] = np.roll(buffers[index], -batch, axis=0)
            buffers[index][-batch:] = chunk

    push_s = best_s(lambda: ring.push(rows), 2000)
    read_s = best_s(lambda: (ring.push(rows), reader.read()), 2000) - push_s
    slice_s = best_s(lambda: [buffer[-batch:].copy() for buffer in buffers], 2000)
    return push_s, read_s, best_s(roll, 50), slice_s


def rings():
    print("| Rows kept | Push (µs) | Read (µs) | Rolled: push (µs) | Rolled: read (µs) | Times |")
    print("|---|---|---|---|---|---|")
    for capacity in (2400, 12_000, 2**17):
        costs_s = ring_costs(capacity)
        cells = " | ".join(f"{1e6 * cost_s:.1f}" for cost_s in costs_s)
        print(f"| {capacity} | {cells} | {sum(costs_s[2:]) / sum(costs_s[:2]):.1f} |")


if __name__ == "__main__":
    for part in (accuracy, top_rates, fuzzing, rings):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print(flush=True)
