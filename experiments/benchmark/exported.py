"""The bundled model as the commands run it: on ONNX Runtime, in a process with no Keras."""

from collections.abc import Sequence

import carc_reader
from experiments.benchmark.timing import PASSAGE_WORDS, Result, latencies, seconds


def run(pairs: Sequence[tuple[str, str]]) -> Result:
    reader, dev = carc_reader.load(), [carc_reader.Example("", *pair) for pair in pairs]
    reader.answer_all(dev[:: max(1, len(dev) // 200)])
    speed = {"examples/s": len(dev) / seconds(lambda: reader.answer_all(dev))}
    return speed | latencies(reader.answer, pairs, PASSAGE_WORDS)
