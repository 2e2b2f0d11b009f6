"""Takes a subject through calibration and validation, as often as the operator likes."""

from dataclasses import dataclass, replace
from typing import Any

from pursuitlab.app.live.attempt import Attempt, by_eog, by_mapping
from pursuitlab.app.live.looks import PATIENT_TRIES, Looks, Procedure
from pursuitlab.app.live.plan import Plan
from pursuitlab.app.live.rig import Rig
from pursuitlab.app.live.scenes import Say
from pursuitlab.app.live.setup import CalibrationSettings
from pursuitlab.protocols.targets import CENTRE, Point, calibration_points, validation_points
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.clock import Clock
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.errors import PursuitLabError

#: EOG measures each point from the one before it, so its errors hold two fixations' worth.
EOG_LENIENCY = 2.0


@dataclass(frozen=True)
class CalibratorState:
    """A picture of a calibration that another thread may keep."""

    attempts: tuple[Attempt, ...]
    #: What is going on, in words; empty while it waits for the operator's next decision.
    activity: str
    awaits_key: bool
    can_redo: bool


class Calibrator:
    """Call ``step`` every few milliseconds. Every outcome, no eyes included, is an ``Attempt``."""

    def __init__(self, rig: Rig, plan: Plan, clock: Clock) -> None:
        self._rig, self._plan, self._clock = rig, plan, clock
        self._kind = plan.setup.calibrated_by
        self.settings = plan.setup.calibration
        self.attempts: list[Attempt] = []
        self._procedure: Procedure[Attempt] | None = None
        self._looks: Looks | None = None
        self._missed: set[Point] = set()
        self._activity, self._awaits_key = "", False

    @property
    def state(self) -> CalibratorState:
        """The calibration as it is now."""
        can_redo = self._looks is not None and self._procedure is None
        return CalibratorState(tuple(self.attempts), self._activity, self._awaits_key, can_redo)

    @property
    def _points_deg(self) -> list[Point]:
        return calibration_points(self.settings.points, self._plan.protocol.field_deg)

    def configure(self, settings: CalibrationSettings) -> None:
        """Change the method. The choice of eye also applies to the attempts so far."""
        if self._procedure is not None or settings == self.settings:
            return
        if settings.points != self.settings.points:
            self._looks = None
        self.settings = settings
        self.attempts = [attempt.with_eye(settings.eye) for attempt in self.attempts]

    def begin(self) -> None:
        """Calibrate anew, and validate."""
        if self._procedure is None:
            self._procedure = self._attempt(self._points_deg, anew=True)
            self.step()

    def redo(self, point_deg: Point) -> None:
        """Take one point of the last attempt again, and validate. That makes a new attempt."""
        if self.state.can_redo and point_deg in self._points_deg:
            self._procedure = self._attempt([point_deg], anew=False)
            self.step()

    def take_point(self) -> None:
        """Confirm that the subject is looking. A key pressed before the point asks is ignored."""
        self._awaits_key = False

    def cancel(self) -> None:
        """Break off, and leave the tracker's calibration mode."""
        if self._kind == "device" and self._rig.ready:
            self._rig.ask("leave")
        self._looks = None
        self._rest()

    def step(self) -> None:
        """Do whatever is due."""
        if self._procedure is None:
            return
        try:
            next(self._procedure)
        except StopIteration as end:
            self.attempts.append(replace(end.value, points_deg=self._points_deg))
            self._rest()
        except PursuitLabError as error:
            self.attempts.append(Attempt(None, str(error)))
            self.cancel()

    def _rest(self) -> None:
        self._procedure, self._activity, self._awaits_key = None, "", False
        if self._rig.ready:
            self._rig.present(Say(self._plan.protocol.calibration_text))

    def _attempt(self, points_deg: list[Point], *, anew: bool) -> Procedure[Attempt]:
        self._activity = "Calibrating"
        if anew or self._looks is None:
            self._looks, self._missed = self._new_looks(), set()
            if self._kind == "device":
                yield from self._device("leave")
                yield from self._device("enter", self.settings.eye)
        self._looks.go_on()
        for number, point_deg in enumerate(points_deg, 1):
            self._activity = f"Calibrating: point {number} of {len(points_deg)}"
            yield from self._calibrate_at(self._looks, point_deg)
        attempt = yield from self._fit(self._looks)
        if attempt.calibration is None:
            return attempt
        return (yield from self._validate(attempt))

    def _calibrate_at(self, looks: Looks, point_deg: Point) -> Procedure[None]:
        if self._kind == "eog" and point_deg != CENTRE:  # More steps give a surer scale.
            yield from looks.show(CENTRE)
            yield from looks.take(CENTRE)
        yield from self._fixate(looks, point_deg)
        if self._kind != "device":
            yield from looks.take(point_deg, PATIENT_TRIES)
            return
        self._missed.add(point_deg)
        for _ in range(PATIENT_TRIES):
            if (yield from self._device("collect", point_deg)):
                self._missed.remove(point_deg)
                return

    def _fit(self, looks: Looks) -> Procedure[Attempt]:
        if self._kind == "mapping":
            return by_mapping(looks, self.settings.eye)
        if isinstance(amplifier := self._plan.setup.settings, Amplifier):
            return by_eog(looks, amplifier)
        record, missed_deg = (yield from self._device("apply")), sorted(self._missed)
        if record is None:
            problem = "The tracker could not calibrate. Check the head's position, and try again."
            return Attempt(None, problem, missed_deg=missed_deg)
        calibration = Calibration(eye=self.settings.eye)
        return Attempt(calibration, missed_deg=missed_deg, device_record=record)

    def _validate(self, attempt: Attempt) -> Procedure[Attempt]:
        looks, points_deg = self._new_looks(), validation_points(self._plan.protocol.field_deg)
        is_eog = self._kind == "eog"
        if is_eog:
            yield from looks.show(CENTRE)
            yield from looks.take(CENTRE)
        for number, point_deg in enumerate(points_deg, 1):
            self._activity = f"Validating: point {number} of {len(points_deg)}"
            yield from self._fixate(looks, point_deg)
            yield from looks.take(point_deg)
        limit_deg = self.settings.limit_deg * (EOG_LENIENCY if is_eog else 1)
        taken = [looks.taken[point_deg] for point_deg in points_deg]
        return replace(attempt, limit_deg=limit_deg).validated(looks.samples, looks.target, taken)

    def _fixate(self, looks: Looks, point_deg: Point) -> Procedure[None]:
        yield from looks.show(point_deg)
        self._awaits_key = self.settings.paced
        while self._awaits_key:
            yield from looks.wait(0.01)

    def _new_looks(self) -> Looks:
        return Looks(self._rig, self._clock, self._plan.protocol.circle_deg)

    def _device(self, method: str, *arguments: object) -> Procedure[Any]:
        question = self._rig.ask(method, *arguments)
        while (answer := self._rig.answer) is None or answer.question != question:
            yield
        if answer.error:
            raise PursuitLabError(answer.error)
        return answer.value
