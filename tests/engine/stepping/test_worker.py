"""The engine thread shows what it has without waiting for what is slow."""

import time
from queue import SimpleQueue

from hmmlab import Document, Model
from hmmlab.engine.stepping import worker


def test_frames_that_are_late_already_are_sent_before_the_later_job_starts():
    def slow(run):
        time.sleep(2 * worker._PATIENCE)
        return ["exact"]

    replies = SimpleQueue()
    engine = worker.Worker(replies.put)
    document = Document(Model.of([1], [[1]]))
    engine.submit(worker.Request(document, 0, slow, lambda run: ["particles"]))
    first = replies.get(timeout=30)
    assert (first.frame, first.is_early) == (["exact"], True)
    assert replies.get(timeout=30).frame == ["exact", "particles"]
    engine.stop()
