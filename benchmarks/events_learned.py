"""The learned detector against coder RA, cross-validated by person. It takes a few minutes.

python benchmarks/events_learned.py
"""

from collections import defaultdict

import numpy as np
from events_common import MOVEMENTS, agreement, folds, lund, table

from pursuitlab.analysis.events import EventSettings, detect
from pursuitlab.analysis.events.examples import at_rate, with_gaps, with_noise
from pursuitlab.analysis.events.learned import learned_codes
from pursuitlab.analysis.events.training import lessons_of, taught
from pursuitlab.app.event_training import SIMULATED_TRIALS
from pursuitlab.app.simulated_examples import simulated_examples

random = np.random.default_rng(2013)
CONDITIONS = {
    "as recorded": lambda example: example,
    "60 Hz": lambda example: at_rate(example, 60),
    "25 Hz": lambda example: at_rate(example, 25),
    "0.3° of noise": lambda example: with_noise(example, 0.3, random),
    "60 Hz and 0.3° of noise": lambda example: with_noise(at_rate(example, 60), 0.3, random),
    "5% lost, and counted as wrong": lambda example: with_gaps(example, 0.05, random),
}


def main():
    people, pairs = lund(), defaultdict(list)
    second = {example.recording.source: example.codes for _, example in lund("MN")}
    simulated = simulated_examples(SIMULATED_TRIALS)
    lessons = {e: lessons_of(e, random, coded=True) for _, e in people}
    lessons |= {e: lessons_of(e, random, coded=False) for e in simulated}
    for training, tested in folds(people):
        model = taught([lesson for e in training + simulated for lesson in lessons[e]], random)
        for name, change in CONDITIONS.items():
            for example in map(change, tested):
                pairs[name].append((example.codes, learned_codes(example.recording, model)))
        for example in tested:
            pair = example.codes, learned_codes(example.recording, model)
            pairs[f"those made at {example.recording.rate_hz:.0f} Hz"].append(pair)
            if example.recording.source in second:
                pairs["the recordings with two coders"].append(pair)
                pairs["coder MN on those"].append((example.codes, second[example.recording.source]))
    ivt = EventSettings(method="ivt")
    pairs["`ivt`, as recorded"] = [(e.codes, detect(e.recording, ivt).codes) for _, e in people]
    rows = [[name, *agreement(each)] for name, each in pairs.items()]
    table("Kappa per sample / F1 per event, against coder RA", ["", *MOVEMENTS], rows)


if __name__ == "__main__":
    main()
