"""A session's calibration: making one, accepting it, checking that it holds, and storing it."""

from dataclasses import replace

from pursuitlab.app.live.attempt import Attempt
from pursuitlab.app.live.calibrator import Calibrator
from pursuitlab.app.live.drift import Accepted, DriftCheck, check_drift
from pursuitlab.app.live.looks import Looks, Procedure
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.rig import Rig
from pursuitlab.records.clock import Clock
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study


class CalibrationKeeper:
    """For a tracker that needs no calibration it has no ``calibrator``, and asks for nothing."""

    def __init__(self, rig: Rig, plan: Plan, clock: Clock, accepted: Accepted | None) -> None:
        self._rig, self._plan, self._clock = rig, plan, clock
        self.calibrator = Calibrator(rig, plan, clock) if plan.setup.calibrated_by else None
        self.accepted = accepted
        #: The check that the coming trial rests on. It lapses when that trial begins.
        self.drift: DriftCheck | None = None

    @property
    def needs_calibration(self) -> bool:
        """Whether none has been accepted yet."""
        return self.calibrator is not None and self.accepted is None

    @property
    def needs_check(self) -> bool:
        """Whether the coming trial must wait for a drift check."""
        return bool(self.calibrator and self.calibrator.settings.check_drift and not self.drift)

    def discard(self) -> None:
        """Forget the calibration and every attempt at it."""
        assert self.calibrator is not None
        self.calibrator.attempts.clear()
        self.accepted = self.drift = None

    def accept(self, index: int | None, override: str | None) -> None:
        """Take an attempt, or none. Unless it passed, that takes a reason."""
        assert self.calibrator is not None
        attempt = Attempt(None, "No calibration was made.")
        if index is not None:
            attempt = self.calibrator.attempts[index]
        if attempt.faults and not (override and override.strip()):
            raise PursuitLabError(f"The calibration did not pass. {attempt.faults[0]}")
        if attempt.calibration is None and self._plan.setup.calibrated_by == "eog":
            raise PursuitLabError("EOG is in microvolts, and cannot be recorded without a scale.")
        self.accepted = Accepted(attempt, override if attempt.faults else None)
        # The validation was a moment ago, so the first trial needs no drift check.
        self.drift = DriftCheck({}, self.accepted)
        self.calibrator.cancel()
        self.restore_device()

    def restore_device(self) -> None:
        """Give the tracker the accepted calibration, if that is the tracker's own."""
        if self.accepted and (record := self.accepted.attempt.device_record):
            self._rig.ask("restore", record)

    def check(self) -> Procedure[str | None]:
        """Check for drift; return why the calibration no longer holds, if so."""
        assert self.accepted is not None
        assert self.calibrator is not None
        protocol, limit_deg = self._plan.protocol, self.calibrator.settings.limit_deg
        looks = Looks(self._rig, self._clock, protocol.circle_deg)
        drift = yield from check_drift(looks, self.accepted, protocol.field_deg, limit_deg)
        self.drift, self.accepted = drift, drift.accepted
        return drift.problem

    def stored_in(self, study: Study, visit: int | None) -> int | None:
        """Return the calibration's number in the study, which is given it if need be."""
        if (accepted := self.accepted) and visit and accepted.id is None:
            report = accepted.attempt.report()
            stored = study.add_calibration(visit, accepted.calibration, report, accepted.override)
            self.accepted = replace(accepted, id=stored)
        return self.accepted.id if self.accepted else None
