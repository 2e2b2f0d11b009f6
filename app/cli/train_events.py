"""``pursuitlab train-events``."""

from argparse import Namespace

from pursuitlab.analysis.events.model_file import model_bytes
from pursuitlab.app.cli.console import tell
from pursuitlab.app.cli.options import reading_of
from pursuitlab.app.event_training import read_examples, train
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError


def train_events(arguments: Namespace) -> int:
    """Train a detector on labelled tables, and write its model file."""
    if arguments.out.suffix.lower() != ".npz" or not arguments.out.parent.is_dir():
        raise PursuitLabError(f"{arguments.out}: --out needs a .npz file in a folder that exists")
    reading, examples = reading_of(arguments), []
    for path in arguments.sources:
        found = read_examples(path, arguments.labels, reading)
        if not found:
            tell(f"{path}: left out, since it has no column {arguments.labels}")
        examples += found
    if not examples:
        raise PursuitLabError("No file has labels. Name their column with --labels.")
    tell(f"Training on {len(examples)} recordings and on simulated ones")
    arrays = train(arguments.method, examples).arrays()
    with draft_files([arguments.out], overwrite=True) as (draft,):
        draft.write_bytes(model_bytes(arguments.method, arrays, arguments.credit))
    print(f"Use it with: --method {arguments.method} --set model_file={arguments.out}")
    return 0
