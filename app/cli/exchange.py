"""``pursuitlab import`` and ``pursuitlab export``."""

from argparse import Namespace

from pursuitlab.app.cli.console import Meter, tell
from pursuitlab.app.cli.options import reading_of
from pursuitlab.app.exchange.importing import describe, import_sources


def import_(arguments: Namespace) -> int:
    """Import every source that can be imported."""
    outcomes = import_sources(
        arguments.sources,
        arguments.study,
        arguments.subject,
        reading_of(arguments),
        Meter(),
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
        arguments.study, arguments.format, arguments.out, progress=Meter(), **options
    )
    for problem in done.problems:
        tell(f"pursuitlab: {problem}")
    print(done.describe())
    return done.is_faulty
