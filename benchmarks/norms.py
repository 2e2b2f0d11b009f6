"""False alarms and power of the comparisons, on simulated people who differ from one another.

    python benchmarks/norms.py [instants] [people] [power] [thesis]

Two kinds of people are used. The simulated eye makes saccades, blinks and ages. A plain eye is the
target with a gain, a delay and an offset of its own and 0.3 deg of noise, normal or exponential.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
from timing import table

from pursuitlab.analysis.norms.paths import gaze_on_path
from pursuitlab.analysis.norms.profile import build_profile
from pursuitlab.app.api import norms
from pursuitlab.app.compare.people import preset_target, simulated_people

from known_people import gaze  # isort: skip

DENSITIES = ("kde", "osa", "normal")
TARGET = preset_target()[1]
#: Every instant has its own density, so a share of them gives the same rates in less time.
STRIDE = 6


def observed(person, trial=0, /, **facts):
    settings = norms.NormSettings().analysis
    return norms.observe(person.record(TARGET, trial, trial), settings, age=person.age, **facts)


@cache
def cohort(count, seed, impairment=0.0):
    group = "patient" if impairment else "control"
    return [observed(p, group=group) for p in simulated_people(count, seed, impairment)]


def traces(trials):
    return np.array([gaze_on_path(TARGET.position_deg, None, t)[::STRIDE] for t in trials])


def plain(count, seed, **eye):
    random = np.random.default_rng(seed)
    return np.array([gaze(random, TARGET.time_s[::STRIDE], TARGET.at, **eye) for _ in range(count)])


def fractions(reference, tested, **settings):
    profile = build_profile(reference, np.arange(len(reference)), norms.NormSettings(**settings))
    return profile, [profile.test(trace).fraction for trace in tested]


def mean_fraction(pool, size, cohorts, tested=None, **settings):
    """Return the percentage of outlying instants, over cohorts drawn from a pool."""
    random, found = np.random.default_rng(size), []
    for _ in range(cohorts):
        drawn = pool[random.permutation(len(pool))[: size + 25]]
        found += fractions(drawn[:size], drawn[size:] if tested is None else tested, **settings)[1]
    return f"{100 * np.mean(found):.1f}"


def instants():
    pools = {
        "simulated eye": traces(cohort(400, 1)),
        "plain, normal noise": plain(400, 1),
        "plain, skewed noise": plain(400, 2, skewed=True),
    }
    rows = (
        [name, density, *(both(pool, size, density) for size in (10, 15, 20))]
        for name, pool in pools.items()
        for density in DENSITIES
    )
    title = "Outlying instants of fresh healthy trials at 1%: calibrated (published), in %"
    table(title, ["People", "Density", "10 trials", "15", "20"], rows)
    slow = plain(20, 3, gain=0.85, delay_s=0.19)
    rows = (
        [d, *(mean_fraction(plain(400, 1), n, 10, slow, density=d) for n in (10, 15, 20))]
        for d in DENSITIES
    )
    title = "Outlying instants of a plain eye with 0.1 less gain and 70 ms more delay, in %"
    table(title, ["Density", "10 trials", "15", "20"], rows)


def both(pool, size, density):
    published = mean_fraction(pool, size, 3, density=density, thresholds="published")
    return f"{mean_fraction(pool, size, 25, density=density)} ({published})"


def flags(controls, tested):
    """Return the share of the tested trials that each method flags at 5%."""
    found = {}
    for density in DENSITIES:
        profile, own = fractions(controls[1], tested[1], density=density)
        found[f"Profile, {density}"] = np.mean([profile.p_value(f) <= 0.05 for f in own])
    reference = norms.build_norm([thinned(trial) for trial in controls[0]]).norm.references[0]
    pair = ("x_position_gain", "x_delay_s")
    points = [np.array([trial.measures[name] for name in pair]) for trial in tested[0]]
    found["Region of gain and delay"] = np.mean(
        [reference.cloud(*pair).is_outlier(p) for p in points]
    )
    for name in ("x_pursuit_gain", "x_delay_s"):
        limits = [
            (reference.interval(name, t.age), t.measures[name])
            for t in tested[0]
            if name in t.measures
        ]
        found[f"Interval of {name}"] = np.mean([not i.low <= v <= i.high for i, v in limits])
    return found


def thinned(trial):
    """Return a trial with its measures and only a second of its path."""
    track = replace(trial.track, **{name: a[600:660] for name, a in vars(trial.track).items()})
    return replace(trial, track=track)


def with_traces(trials):
    return trials, traces(trials)


def people():
    groups = [with_traces(cohort(40, 100 + n)) for n in range(30)]
    # Each cohort tests the next three, so that each of the 1,200 people is tested thrice.
    found = [
        flags(
            group,
            tuple(
                np.concatenate([groups[(n + k) % 30][part] for k in (1, 2, 3)]) for part in (0, 1)
            ),
        )
        for n, group in enumerate(groups)
    ]
    rows = [[name, f"{100 * np.mean([f[name] for f in found]):.1f}"] for name in found[0]]
    table(
        "Fresh healthy people flagged at 5%: 30 cohorts of 40, 1,200 people", ["Method", "%"], rows
    )


def power():
    controls, columns = [with_traces(cohort(40, 100 + n)) for n in range(5)], {}
    for impairment in (0.25, 0.5, 1.0, 1.5):
        patients = cohort(40, round(1000 * impairment), impairment)
        found = [flags(group, with_traces(patients)) for group in controls]
        columns[impairment] = {n: f"{100 * np.mean([f[n] for f in found]):.0f}" for n in found[0]}
        kernels = norms.fit_kernels(controls[0][0] + patients, norms.MixtureSettings())
        for kernel in ("first", "second"):
            area = norms.partition(
                kernels, "control", norms.MixtureSettings(kernel=kernel)
            ).roc.area
            columns[impairment][f"Mixture, {kernel} kernel (ROC area)"] = f"{area:.2f}"
    rows = [[name, *(column[name] for column in columns.values())] for name in columns[1.0]]
    title = "Patients flagged at 5% by 40 controls, in %, by impairment (1 is parkinsonian)"
    table(title, ["Method", *map(str, columns)], rows)


def thesis():
    named = dict(zip(("H1", "H2", "H3", "H4"), simulated_people(4, 7), strict=True))
    named |= dict(zip(("P1", "P2"), simulated_people(2, 8, 1.0), strict=True))
    trials = {
        n: [observed(p, k, person=n, subject=n, group=n) for k in range(25)]
        for n, p in named.items()
    }
    reference, tested = traces(trials["H1"][:20]), [traces(own[20:]) for own in trials.values()]
    kinds = {f"kde, h = {h} SD": {"bandwidth": h} for h in (0.1, 0.25, 0.5, 1, 2)}
    rows = []
    for label, settings in (kinds | {d: {"density": d} for d in ("normal", "osa")}).items():
        profiles = [
            fractions(reference, [], thresholds=t, **settings)[0]
            for t in ("calibrated", "published")
        ]
        means = [
            [100 * np.mean([p.test(t).fraction for t in own]) for p in profiles] for own in tested
        ]
        rows.append([label, *("{:.1f} ({:.1f})".format(*pair) for pair in means)])
    title = (
        "SIMULATED. Outlying instants in H1's profile of 20 trials: calibrated (published), in %"
    )
    table(title, ["Density", *named], rows)
    kernels = norms.fit_kernels(
        [t for own in trials.values() for t in own[:10]], norms.MixtureSettings()
    )
    means = np.array([row["mean"] for row in kernels.norms_by_group().values()]).T * [[1], [1000]]
    rows = [
        [label, *row.tolist()]
        for label, row in zip(("First", "Second (× 1000)"), means, strict=True)
    ]
    table("SIMULATED. Mean kernel norms, by SPICE", ["Kernel", *named], rows)
    enrolled = norms.enrol([t for own in trials.values() for t in own[:20]])
    hits = [
        norms.identify(enrolled, t)[0].person == n for n, own in trials.items() for t in own[20:]
    ]
    print(f"\nSIMULATED. Identified among six people: {sum(hits)} of {len(hits)} trials.")


if __name__ == "__main__":
    for study in (instants, people, power, thesis):
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            study()
