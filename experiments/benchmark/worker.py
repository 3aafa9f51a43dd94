"""Runs one arm, and prints its result as JSON: `python -m ... JOB ARM [ARGUMENT]`."""

import json
import os
import sys

from experiments.benchmark import exported, memory
from reader_cli.messages import one_line_errors
from reader_cli.process import start_keras

ONE_CORE = "one-core"


def main(job_text: str, arm: str, *arguments: str) -> None:
    job = json.loads(job_text)
    if ONE_CORE in arguments:
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        arguments = arguments[:-1]
    if arm == "distilbert":
        from experiments.benchmark import distilbert

        result = distilbert.run(json.load(sys.stdin), job["questions"], *arguments)
    elif arm == "exported":
        result = exported.run(json.load(sys.stdin))
    else:
        if arm.startswith("stock") or arm == "matrix_rate":  # as Keras runs with no tuning
            os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        else:
            start_keras()
        from experiments.benchmark import arms

        result = getattr(arms, arm)(job, *arguments)
    print(json.dumps(result | {"peak GB": memory.gpu_peak() or memory.host_peak()}))


if __name__ == "__main__":
    with one_line_errors():
        main(*sys.argv[1:])
