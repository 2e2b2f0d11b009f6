"""Real child processes that hang, die or are sent more than a pipe holds."""

import os
from contextlib import closing

import psutil
import pytest
from small_services import Echo, Mortal
from virtual_screen import wait_for

from pursuitlab.app.analysing.jobs import Job
from pursuitlab.app.analysing.pool import Pool
from pursuitlab.app.live.child import Child, Died


def test_a_long_message_does_not_wait_for_a_frozen_process():
    message = os.urandom(2**22)
    with closing(Child("echo", Echo)) as child:
        child.receive()
        process = psutil.Process(child.process.pid)
        process.suspend()
        child.send(message)
        assert child.receive() == []
        process.resume()
        assert wait_for(child.receive) == [message]


def test_a_process_that_hangs_is_replaced():
    with closing(Child("echo", Echo)) as child:
        child.send("hang")
        assert wait_for(child.receive) == [Died("stopped answering")]
        child.send("again")
        assert wait_for(child.receive) == ["again"]


@pytest.mark.parametrize(("deaths", "outcome"), [(1, "survived"), (2, "died over it twice")])
def test_a_job_outlasts_one_death_of_its_worker(tmp_path, monkeypatch, deaths, outcome):
    monkeypatch.setattr("pursuitlab.app.analysing.pool.Analyst", Mortal)
    with closing(Pool()) as pool:
        pool.submit(Job(tmp_path, trial=deaths))
        [progress] = wait_for(pool.poll)
    assert outcome in progress.error
