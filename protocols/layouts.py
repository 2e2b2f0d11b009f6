"""The layouts of five-point design fluency that come with the program. They are our own."""

from pursuitlab.records.fluency.dots import Layout

_PENTAGON = ((50, 85), (86.14, 58.74), (72.34, 16.26), (27.66, 16.26), (13.86, 58.74))

LAYOUTS = {
    "pentagon": Layout(name="pentagon", dots=_PENTAGON),
    "triangles": Layout(
        name="pentagon with triangles",
        dots=_PENTAGON,
        triangles=(
            *((14, 86), (29, 78), (73, 88), (88, 79), (50, 50), (37, 66), (66, 65)),
            *((9, 34), (31, 45), (68, 42), (91, 31), (50, 25), (11, 10), (52, 8), (90, 10)),
        ),
    ),
    "lines": Layout(
        name="pentagon with lines",
        dots=_PENTAGON,
        lines=(
            *((6, 78, 40, 94), (24, 90, 44, 38), (62, 94, 94, 72), (76, 86, 54, 30)),
            *((6, 42, 62, 68), (8, 26, 46, 6), (38, 26, 94, 44), (92, 30, 84, 6)),
        ),
    ),
    "dice": Layout(name="dice", dots=((18, 82), (82, 82), (82, 18), (18, 18), (50, 50))),
    "scatter": Layout(name="scatter", dots=((24, 86), (70, 76), (87, 36), (47, 13), (14, 42))),
}
