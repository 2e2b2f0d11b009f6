"""Times the peers on the recordings in a file. events_speed.py runs it in their environment."""

import json
import logging
import sys
import time
import warnings

import numpy as np
from pymovements.events import ivt
from pymovements.transforms.numpy import pos2vel
from remodnav import EyegazeClassifier

logging.disable(logging.WARNING)
warnings.simplefilter("ignore")


def remodnav(gaze_deg, rate_hz):
    classifier = EyegazeClassifier(px2deg=1.0, sampling_rate=rate_hz)
    # Its filters must be an odd number of samples long.
    savgol_s, median_s = ((int(each * rate_hz) // 2 * 2 + 1.1) / rate_hz for each in (0.019, 0.05))
    data = np.rec.fromarrays(gaze_deg.T.copy(), names="x,y")
    savgol_s = savgol_s if savgol_s * rate_hz > 3 else 0
    classifier(classifier.preproc(data, savgol_length=savgol_s, median_filter_length=median_s))


def pymovements(gaze_deg, rate_hz):
    velocity = pos2vel(gaze_deg, sampling_rate=rate_hz, method="neighbors")
    ivt(velocity, velocity_threshold=30, minimum_duration=round(0.06 * rate_hz))


def least_cpu_s(peer, recordings, repeats):
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        for gaze_deg, rate_hz in recordings:
            peer(gaze_deg, rate_hz)
        times_s.append(time.process_time() - start_s)
    return min(times_s)


if __name__ == "__main__":
    with np.load(sys.argv[1]) as file:
        recordings = [(file[f"arr_{k}"], float(rate)) for k, rate in enumerate(file["rates_hz"])]
    print(
        json.dumps([least_cpu_s(remodnav, recordings, 1), least_cpu_s(pymovements, recordings, 5)])
    )
