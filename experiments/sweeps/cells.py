"""A cell: one training run, and the id that its folder and its records go by."""

from dataclasses import dataclass
from typing import Any, Protocol

from experiments.sweeps import ids, records
from reader_core.training import loop
from reader_core.training.settings import TrainingSettings


class Workload(Protocol):
    """A reader and its data."""

    identity: object  # a version of the architecture, and digests of the data
    description: dict[str, str]  # the data, in words
    keeps_models: bool  # whether its table needs each cell's best model, beside the record

    def task(self, settings: Any) -> loop.Task: ...

    def measure(self, run: loop.Run) -> records.Record: ...


@dataclass(frozen=True)
class Cell:
    label: str
    settings: TrainingSettings  # whose `steps` is set
    workload: Workload

    @property
    def id(self) -> str:
        """The same in every table, and at every budget unless the schedule depends on it."""
        return ids.id_of(self.settings, self.workload.identity)

    @property
    def name(self) -> str:
        return f"{self.id}-{self.settings.steps}"
