"""The time and memory that indexing and asking a large folder take."""

import functools
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from carc_reader import Documents, Example
from experiments.benchmark import memory
from experiments.benchmark.timing import seconds


def speed_figures(
    examples: Sequence[Example], folder: Path, files: int
) -> Iterator[dict[str, float]]:
    """Fills `folder` with so many `files` of 10 kB, drawn from the examples' passages."""
    draw = random.Random(0)
    paragraphs = list(dict.fromkeys(example.context for example in examples))
    for number in range(files):
        (path := folder / f"{number // 100}" / f"{number}.txt").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_bytes("\n\n".join(draw.choices(paragraphs, k=40))[:10_000].encode())
    questions = [example.question for example in draw.choices(examples, k=50)]

    def command(*arguments: object) -> float:
        whole = [sys.executable, "-m", "reader_cli.carc", *map(str, arguments)]
        return seconds(lambda: subprocess.run(whole, check=True, capture_output=True))

    yield {"indexing seconds": command("index", folder), "peak GB": memory.children_peak()}
    cold = [
        command("ask", "--documents", folder, f"--question={question}")
        for question in questions[:9]
    ]
    documents = Documents(folder)
    warm = [seconds(functools.partial(documents.answer, question)) for question in questions]
    for name, times in (("cold", cold), ("prompt", warm)):
        yield {f"{name} median seconds": statistics.median(times), "slowest": max(times)}
