"""``pursuitlab import`` and ``pursuitlab export``."""

from argparse import Namespace

from pursuitlab.app.cli.console import tell
from pursuitlab.app.cli.options import reading_of
from pursuitlab.app.exchange.importing import describe, import_sources
from pursuitlab.records.clock import now_s

_QUIET_S = 1.0


class _Meter:
    """Reports progress once a second, so that quick work reports none."""

    def __init__(self) -> None:
        self._told_s = now_s()

    def __call__(self, stage: str, fraction: float) -> None:
        if now_s() - self._told_s >= _QUIET_S:
            self._told_s = now_s()
            tell(f"{stage}: {fraction:.0%}")


def import_(arguments: Namespace) -> int:
    """Import every source that can be imported."""
    outcomes = import_sources(
        arguments.sources,
        arguments.study,
        arguments.subject,
        reading_of(arguments),
        _Meter(),
        person=arguments.person,
    )
    for outcome in outcomes:
        if outcome.error:
            tell(f"pursuitlab: {outcome.error}")
        else:
            print(f"{outcome.source}: {describe(outcome)}")
    return any(outcome.error for outcome in outcomes)


def export(arguments: Namespace) -> int:
    """Export a study."""
    from pursuitlab.app.exchange.exporting import (
        export_study,  # An import has no use for the analysis.
    )

    options = {name: vars(arguments)[name] for name in ("notes", "dates", "overwrite")}
    done = export_study(
        arguments.study, arguments.format, arguments.out, progress=_Meter(), **options
    )
    for problem in done.problems:
        tell(f"pursuitlab: {problem}")
    print(done.describe())
    return done.is_faulty
