"""What a session is to do: whom it records, with what, and which trials remain."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pursuitlab.app.live.presenter import Opened
from pursuitlab.app.live.scenes import Span
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.visiting import can_go_on
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.protocols.steps import Step
from pursuitlab.protocols.stimulus import Stimulus, recorded_stimulus
from pursuitlab.records.entries import Run, Subject, TrialStart
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study
from pursuitlab.records.visit import VisitNotes


@dataclass(frozen=True)
class Plan:
    """A checked plan. ``visit`` and ``run`` are ``None`` until the study has them."""

    subject: str
    protocol: Protocol
    setup: Setup
    steps: list[Step]
    remaining_steps: list[int]
    visit: int | None = None
    run: int | None = None
    #: For the visit, if it is a new one.
    notes: VisitNotes | None = None

    @cached_property
    def span_deg(self) -> Span:
        """The width and the height that hold the field and every task, with room for a ring."""
        reach_deg = np.max([step.stimulus.reach_deg for step in self.steps], axis=0)
        needed_deg = 2 * (reach_deg + 2 * self.protocol.circle_deg) * (reach_deg > 0)
        width_deg, height_deg = np.maximum(needed_deg, self.protocol.field_deg).tolist()
        return width_deg, height_deg

    def entered_in(self, study: Study) -> "Plan":
        """Return the plan with its visit and run, which are added to the study if need be."""
        if self.run is not None:
            return self
        visit = self.visit or study.start_visit(self.subject, self.notes)
        protocol, setup = (part.model_dump(mode="json") for part in (self.protocol, self.setup))
        return replace(
            self, visit=visit, run=study.start_run(visit, protocol, setup, len(self.steps))
        )

    def trial_start(
        self, step: int, stimulus: Stimulus, opened: Opened, calibration: int | None, drift: object
    ) -> TrialStart:
        """Describe a trial so that its recording explains itself."""
        assert self.run is not None
        conditions = {
            "task": stimulus.task,
            "stimulus": stimulus.description,
            "reduction": stimulus.reduction,
            "circle_deg": self.protocol.circle_deg,
            "screen": opened.screen.model_dump(),
            "screen_measured": self.setup.monitor.measured,
            "refresh_hz": 1 / opened.refresh.period_s,
            "synchronised": opened.refresh.synchronised,
            "drift_check": drift,
            "tracker": self.setup.tracker,
            "tracker_settings": self.setup.tracker_settings,
        }
        setup = self.setup
        return TrialStart(
            self.run,
            step,
            setup.origin,
            stimulus.label,
            stimulus.identity,
            setup.latency_s,
            conditions,
            calibration,
        )


def plan_session(subject: str, protocol: Protocol, setup: Setup, visit: int | None = None) -> Plan:
    """Check a session and design its stimuli."""
    code = parse_settings(Subject, {"code": subject}, "subject").code
    setup = setup.checked(protocol)
    steps = steps_of(protocol, setup)
    return Plan(code, protocol, setup, steps, list(range(len(steps))), visit)


def steps_of(protocol: Protocol, setup: Setup) -> list[Step]:
    """Design the protocol's trials. A tracker that replays a file brings its own instead."""
    recordings = TRACKERS[setup.tracker].recordings(setup.settings)
    if recordings is None:
        return protocol.steps(setup.monitor.edge_deg)
    return [_replay(recording, protocol) for recording in recordings]


def resumable_run(study: Study, subject: str) -> Run | None:
    """Return the subject's last run if it has trials left, and its visit can still go on."""
    runs = study.runs(parse_settings(Subject, {"code": subject}, "subject").code)
    is_open = runs and runs[-1].remaining_steps and can_go_on(study.visit(runs[-1].visit))
    return runs[-1] if is_open else None


def plan_resumption(subject: str, run: Run, setup: Setup | None = None) -> Plan:
    """Plan the rest of a run with its own protocol, and its own set-up unless one is given."""
    protocol = parse_settings(Protocol, run.protocol, "the visit's protocol")
    stored = parse_settings(Setup, run.setup, "the visit's set-up")
    plan = plan_session(subject, protocol, setup or stored, run.visit)
    if (plan.setup.tracker, plan.setup.origin) != (stored.tracker, stored.origin) or max(
        run.remaining_steps
    ) >= len(plan.steps):
        raise PursuitLabError(
            f"this visit was begun with the tracker '{stored.tracker}' and its own trials, "
            "and can be resumed only with those"
        )
    return replace(plan, run=run.id, remaining_steps=run.remaining_steps)


def _replay(recording: Recording, protocol: Protocol) -> Step:
    if recording.target is None or len(recording.time_s) < 2:
        raise PursuitLabError(f"{recording.name}: there is no target to replay")
    start_s, end_s = recording.time_s[[0, -1]]
    # What a file logs before its first gaze may be left over from an earlier trial.
    seen_from_s = recording.time_s[np.isfinite(recording.gaze_deg).any(axis=1).argmax()]
    shown = recording.target.time_s >= seen_from_s
    target = Target(recording.target.time_s[shown], recording.target.position_deg[shown])
    stimulus = recorded_stimulus(target, start_s, end_s - start_s, Path(recording.name).name)
    return Step(replace(stimulus, task=recording.task), protocol.instruction)
