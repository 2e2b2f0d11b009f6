"""``pursuitlab backup`` and ``pursuitlab verify``."""

from argparse import Namespace

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.sources import existing_study
from pursuitlab.records.study import safekeeping


def backup(arguments: Namespace) -> int:
    """Copy a study, which may be open and recording, and verify the copy."""
    with existing_study(arguments.study) as study:
        return _conclude(safekeeping.back_up(study, arguments.out), "The backup ")


def verify(arguments: Namespace) -> int:
    """Read all of a study back."""
    with existing_study(arguments.study) as study:
        return _conclude(safekeeping.verify(study), "The study ")


def _conclude(found: safekeeping.Verification, what: str) -> int:
    if found.problems:
        raise PursuitLabError(what.lower() + found.describe())
    print(what + found.describe())
    return 0
