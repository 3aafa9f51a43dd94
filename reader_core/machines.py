"""What a run trained on."""

from typing import NamedTuple


class Machine(NamedTuple):
    name: str  # of the processor, or of the cards between commas
    cores: int  # 0 on a card
    vectors: str  # a processor's widest, such as "AVX2"
    backend: str
    precision: str

    @property
    def device(self) -> str:
        if not self.cores:
            return self.name
        cores = f"{self.cores} {'core' if self.cores == 1 else 'cores'}"
        return f"CPU ({', '.join(filter(None, [self.name, self.vectors, cores]))})"

    def __str__(self) -> str:
        return f"{self.device}, {self.backend}, {self.precision}"
