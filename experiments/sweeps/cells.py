"""A cell: one training run, and the id that its folder and its records go by."""

from dataclasses import dataclass
from typing import Any, Protocol

from experiments.sweeps import ids, records
from reader_core.training import loop
from reader_core.training.settings import TrainingSettings
from reader_core.training.trainer import Task


class Workload(Protocol):
    """A reader and its data."""

    identity: object  # a version of the architecture, and digests of the data
    description: dict[str, str]  # the data, in words
    keeps_models: bool  # whether its table needs each cell's best model, beside the record
    summary: records.Record  # what a sweep's own file says of it

    def task(self, settings: Any) -> Task: ...

    def measure(self, run: loop.Run) -> records.Record:
        """The fields of a record. Any "answers" go to a file of their own."""


@dataclass(frozen=True)
class Cell:
    label: str
    settings: TrainingSettings  # whose `steps` is set
    workload: Workload
    revision: int = 1  # of the code, among those that one folder of runs has seen

    @property
    def id(self) -> str:
        """The same in every table, and at every budget unless the schedule depends on it."""
        first = ids.id_of(self.settings, self.workload.identity)
        return first if self.revision == 1 else f"{first}-r{self.revision}"

    @property
    def name(self) -> str:
        return f"{self.id}-{self.settings.steps}"
