"""How the benchmarks take a time and print a table."""

import time


def cpu_s(work, repeats=3):
    """Return the least processor time of a few calls, and the last call's result."""
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        result = work()
        times_s.append(time.process_time() - start_s)
    return min(times_s), result


def once_s(work):
    """Return the processor time of work that cannot be repeated."""
    return cpu_s(work, 1)[0]


def table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
