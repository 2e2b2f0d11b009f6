"""Services that start quickly, in a module that a spawned process can import."""

import os
import threading

from pursuitlab.app.live.child import Service


class Echo(Service):
    def __init__(self, reply):
        self.reply = reply

    def handle(self, message):
        if message == "hang":
            self.longest_tick_s, self.tick = 0.0, self.hang
        else:
            self.reply(message)

    def hang(self):
        self.tick = threading.Event().wait
        return 0.0


class Mortal(Echo):
    """Dies as often as the job's trial says, and keeps count in its folder."""

    def handle(self, job):
        from pursuitlab.app.analysing.jobs import Progress

        if (deaths := len(list(job.source.iterdir()))) < job.trial:
            (job.source / str(deaths)).touch()
            os._exit(1)
        self.reply(Progress(job, error="survived"))
