"""The Attention Sum Reader's table, on CBT and on CNN/Daily Mail."""

from typing import NamedTuple

SINGLE = "Single model"
TOP_MEAN = "Mean of the top 20% of models"
AVERAGE = "Average ensemble"
GREEDY = "Greedy ensemble"
WORD_DISTANCE = "Word distance baseline"
FREQUENCY = "Most frequent candidate"
ROWS = (SINGLE, TOP_MEAN, AVERAGE, GREEDY, WORD_DISTANCE, FREQUENCY)

# The paper's models differ in their sizes and rates. Our first has its best settings, and on CBT
# the others have sizes round those.
_CBT_MEMBERS: list[dict[str, object]] = [
    {},
    {"embedding_dim": 256, "units": 384, "learning_rate": 0.0005},
    {"embedding_dim": 320, "units": 320, "learning_rate": 0.001},
    {"embedding_dim": 384, "units": 320, "learning_rate": 0.0005},
    {"embedding_dim": 256, "units": 256, "learning_rate": 0.001},
]
_NEWS_MEMBERS: list[dict[str, object]] = [{}, {"learning_rate": 0.001}]


class Benchmark(NamedTuple):
    title: str
    recipe: str
    kind: str | None
    paper: tuple[float, ...]  # test accuracies, in the order of ROWS

    @property
    def members(self) -> list[dict[str, object]]:
        return _CBT_MEMBERS if self.kind else _NEWS_MEMBERS


BENCHMARKS = {
    "cbt-ne": Benchmark(
        "CBT, named entities", "cbt-ne", "NE", (68.6, 68.4, 70.6, 71.0, 39.8, 33.5)
    ),
    "cbt-cn": Benchmark("CBT, common nouns", "cbt-cn", "CN", (63.4, 63.2, 68.9, 67.5, 36.4, 28.1)),
    "cnn": Benchmark("CNN", "cnn", None, (69.5, 69.9, 75.4, 74.8)),
    "dailymail": Benchmark("Daily Mail", "dailymail", None, (73.9, 73.5, 77.1, 77.7)),
}
