"""Worker processes that analyse trials. One stays warm; more are started for a long queue."""

import os
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from pursuitlab.app.analysing.jobs import Job, Progress, run_job
from pursuitlab.app.live.child import Child, Died, Failed, Reply, Service
from pursuitlab.app.live.system import give_way

#: Starting a worker costs about as much as this many jobs.
JOBS_WORTH_A_WORKER = 6


class Analyst(Service):
    """Runs jobs on one core, giving way to the presenter and the tracker."""

    def __init__(self, reply: Reply) -> None:
        give_way()
        from threadpoolctl import threadpool_limits

        from pursuitlab.analysis import warm_up

        with suppress(Exception):  # Each job will meet the same error, and report it.
            warm_up()
        threadpool_limits(1)
        self._reply = reply

    def handle(self, message: Job) -> None:
        """Run one job."""
        for progress in run_job(message):
            self._reply(progress)


@dataclass
class _Worker:
    child: Child
    job: Job | None = None
    #: Whether the process has already died once over this job.
    has_died: bool = False


class Pool:
    """A queue of jobs and the workers that take them. Call ``poll`` often."""

    def __init__(self) -> None:
        self._workers = [_Worker(Child("analysis", Analyst))]
        self._queue: deque[Job] = deque()
        #: How many workers may run. A session keeps the other cores for the stimulus.
        self.cores = os.cpu_count() or 1

    @property
    def unfinished(self) -> int:
        """How many jobs wait or run."""
        return len(self._queue) + sum(worker.job is not None for worker in self._workers)

    def submit(self, *jobs: Job) -> None:
        """Queue jobs. A stepwise one has someone watching: it goes first, and supersedes."""
        for job in jobs:
            if not job.stepwise:
                self._queue.append(job)
                continue
            # An earlier job for the same trial would run later, and overwrite this one's result.
            trial = job.source, job.trial
            self._queue = deque(j for j in self._queue if (j.source, j.trial) != trial)
            self._queue.appendleft(job)

    def cancel(self) -> None:
        """Drop the waiting jobs that nobody is watching."""
        self._queue = deque(job for job in self._queue if job.stepwise)

    def poll(self) -> list[Progress]:
        """Hand out jobs and return the news."""
        wanted = min(self.cores, 1 + len(self._queue) // JOBS_WORTH_A_WORKER)
        if len(self._workers) < wanted:
            self._workers.append(_Worker(Child("analysis", Analyst)))
        news = [progress for worker in self._workers for progress in self._hear(worker)]
        for worker in self._workers[: self.cores]:
            if worker.job is None and self._queue:
                worker.job, worker.has_died = self._queue.popleft(), False
                worker.child.send(worker.job)
        if len(self._workers) > 1 and self._workers[-1].job is None and not self._queue:
            self._workers.pop().child.close(patience_s=0)
        return news

    def close(self) -> None:
        """End the workers, which hold nothing that cannot be computed again."""
        while self._workers:
            self._workers.pop().child.close(patience_s=0)

    def _hear(self, worker: _Worker) -> list[Progress]:
        news = []
        for reply in worker.child.receive():
            if worker.job and isinstance(reply, Failed):
                reply = Progress(worker.job, error=reply.reason)
            elif worker.job and isinstance(reply, Died) and worker.has_died:
                reply = Progress(worker.job, error="the analysis process died over it twice")
            elif worker.job and isinstance(reply, Died):
                worker.has_died = True
                worker.child.send(worker.job)
            if isinstance(reply, Progress):
                news.append(reply)
                worker.job = None if reply.done else worker.job
        return news
