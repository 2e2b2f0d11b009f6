"""``pursuitlab report``."""

from argparse import Namespace

from pursuitlab.app.cli.console import Meter, tell
from pursuitlab.app.report.writing import report_visit
from pursuitlab.records.errors import PursuitLabError


def report(arguments: Namespace) -> int:
    """Write a visit's PDF, print its paragraphs, or both."""
    if arguments.out is None and not arguments.print:
        raise PursuitLabError("give --out FILE.pdf, or --print letter or methods")
    paragraphs = report_visit(
        arguments.study,
        arguments.subject,
        arguments.out,
        visit=arguments.visit,
        overwrite=arguments.overwrite,
        progress=Meter(),
    )
    if arguments.print:
        print("\n\n".join(paragraphs[name] for name in arguments.print))
    if arguments.out:
        tell(f"Wrote {arguments.out}")
    return 0
