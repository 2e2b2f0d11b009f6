"""Tables of trials with a known truth."""

import numpy as np
import pandas as pd


def cohort(people=59, measures=24, effect=0.0, classes=2, seed=0, trial_sd=0.3, repeats=3):
    """Each person has measures of their own. The classes differ by ``effect`` SDs in m0 and m1."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(people) % classes)
    own = random.normal(size=(people, measures))
    own[:, :2] += effect * labels[:, None]
    values = own.repeat(repeats, 0) + random.normal(0, trial_sd, (people * repeats, measures))
    frame = pd.DataFrame(values.round(4), columns=[f"m{i}" for i in range(measures)])
    frame.insert(0, "label", np.array(["control", "patient", "relative"])[labels].repeat(repeats))
    frame.insert(0, "person", np.array([f"P{i}" for i in range(people)]).repeat(repeats))
    return frame
