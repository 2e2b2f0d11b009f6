"""Small files in each vendor's format, written from known gaze."""

import numpy as np

from pursuitlab.records.screen import Screen

SCREEN = Screen(width_cm=48, height_cm=27, width_px=1920, height_px=1080, distance_cm=60)
X_PX = 960 + 40 * np.arange(-15.0, 15)
Y_PX = 540 + 30 * (np.arange(30.0) % 7)
DEG = np.degrees(np.arctan(np.column_stack([X_PX - 960, 540 - Y_PX]) / 40 / 60))
DEG[3] = np.nan


def text(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def asc(eyes="LEFT", rate_hz=500, start_ms=1000, tail="...", inside=""):
    lines = [
        f"MSG\t{start_ms} GAZE_COORDS 0.00 0.00 1919.00 1079.00",
        f"START\t{start_ms} \t{eyes}\tSAMPLES\tEVENTS",
        f"SAMPLES\tGAZE\t{eyes}\tRATE\t{rate_hz:7.2f}\tTRACKING\tCR",
    ]
    for i, (x, y) in enumerate(zip(X_PX, Y_PX, strict=True)):
        eye = "   .\t   .\t    0.0\t" if i == 3 else f"{x:7.1f}\t{y:7.1f}\t  900.0\t"
        lines.append(f"{start_ms + i * 1000 // rate_hz}\t{eye * len(eyes.split())}{tail}")
        lines += [f"SFIX L   {start_ms}", inside] if i == 9 else []
    return "\n".join([*lines, f"END\t{start_ms + 99} \tSAMPLES\tEVENTS\n"])


def pro_lab(rate_hz=120, per_s=1e6, unit="", recording="R1", device=True):
    header = [f"Recording timestamp{unit}", "Sensor", "Recording name", "Event", "Event value"]
    header += ["Recording resolution width", "Recording resolution height", "Validity left"]
    header += ["Eyetracker timestamp" if device else "Other"]
    header += [f"Gaze point left {a}{u}" for u in (" [DACS px]", " (DACSmm)") for a in "XY"]
    header += [*(f"Eye position left {a} (DACSmm)" for a in "XYZ"), "Pupil diameter left"]
    rows = [header, [0, "", recording, "Stimulus", "dot", 1920, 1080, *[""] * 10]]
    for i, (x, y) in enumerate(zip(X_PX, Y_PX, strict=True)):
        stamp, validity = round(i / rate_hz * per_s), "Invalid" if i == 3 else "Valid"
        rows.append([stamp, "Eye Tracker", recording, "", "", 1920, 1080, validity])
        rows[-1] += [round(5e8 + i / rate_hz * 1e6), x, y, x / 4, y / 4, 210, 35, 600, 3.25]
    return text([*rows, [stamp, "Mouse", recording, "", "", 1920, 1080, *[""] * 10]])


def studio_2():
    rows = [["Recording resolution:", " 1920 x 1080"], []]
    rows += [["Timestamp", "DateTimeStamp", "GazePointX", "GazePointY", "Event"]]
    for i, (x, y) in enumerate(zip(X_PX, Y_PX, strict=True)):
        rows.append([20 * i, "14:45:41.475", *((0, 0) if i == 3 else (int(x), int(y))), ""])
    return text([*rows, [590, "", "", "", "KeyPress"]])


def sdk_dump():
    names = ["gaze_point_on_display_area", "gaze_point_in_user_coordinate_system"]
    names += ["gaze_origin_in_user_coordinate_system", "gaze_point_validity"]
    rows = [["device_time_stamp", *(f"left_{name}" for name in names)]]
    # The screen leans back from the tracker: its "up" is (0, 0.8, 0.6).
    for i, (x, y) in enumerate(zip(X_PX.tolist(), Y_PX.tolist(), strict=True)):
        up_mm = (540 - y) / 4
        in_space = ((x - 960) / 4, 100 + 0.8 * up_mm, 0.6 * up_mm)
        rows.append([10_000 * i, (x / 1920, y / 1080), in_space, (-30, -180, 540), int(i != 3)])
    return text(rows, ";")


def smart_eye(unit_px=1):
    hit = "ClosestWorldIntersection."
    rows = [["TimeStamp", f"{hit}objectPoint.x", f"{hit}objectPoint.y", f"{hit}objectName"]]
    for i, (x, y) in enumerate(zip(X_PX / unit_px, Y_PX / unit_px, strict=True)):
        rows.append([8 * 10**9 + i * 10**5, *((0.2, 0.1, "Desk") if i == 3 else (x, y, "Screen"))])
    return text(rows)


def openbci(channels_uv, has_header=True, dropped=()):
    top = "%OpenBCI Raw EXG Data\n%Number of channels = 8\n%Sample Rate = 250 Hz\n"
    header = ["Sample Index", *(f"EXG Channel {i}" for i in range(8)), *["Other"] * 3, "Timestamp"]
    rows = [
        [i % 256, 0, f"{uv:.2f}", *[0] * 9, "12:14:49.064"]
        for i, uv in enumerate(channels_uv)
        if i not in dropped
    ]
    return top + text([header] * has_header + rows, ", ")
