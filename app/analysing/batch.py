"""Analyses many trials, on every core when that pays."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from pursuitlab.app.analysing.jobs import Job, Progress, run_job
from pursuitlab.app.analysing.pool import JOBS_WORTH_A_WORKER, Pool
from pursuitlab.app.failures import explain

_POLL_INTERVAL_S = 0.01


def run_jobs(jobs: Sequence[Job], *, in_workers: bool = False) -> Generator[Progress, None, None]:
    """Yield each job's outcome in order. One that fails does not stop the others.

    Workers are spawned, so a script must call this under ``if __name__ == "__main__":``.
    """
    if in_workers or len(jobs) > JOBS_WORTH_A_WORKER:
        yield from _in_workers(jobs)
        return
    for job in jobs:
        try:
            yield list(run_job(job))[-1]
        except Exception as error:
            yield Progress(job, error=explain(error))


def _in_workers(jobs: Sequence[Job]) -> Iterator[Progress]:
    with closing(Pool()) as pool:
        pool.submit(*jobs)
        outcomes: dict[Job, list[Progress]] = {job: [] for job in jobs}
        for job in jobs:
            while not outcomes[job]:
                time.sleep(_POLL_INTERVAL_S)
                for progress in pool.poll():
                    outcomes[progress.job] += [progress] * progress.done
            yield outcomes[job].pop()
