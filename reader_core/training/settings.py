"""The settings that training any reader takes. Each reader adds its own in a subclass."""

import dataclasses
import difflib
import json
import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar

from reader_core.errors import InputError

_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


def number(default: float, least: float, most: float = 1e9, *, free: bool = False) -> Any:
    """A setting within bounds. A `free` one may change when a run is resumed."""
    return dataclasses.field(default=default, metadata={"bounds": (least, most), "free": free})


def choice(*options: str, free: bool = False) -> Any:
    """A setting that is one of `options`, and the first by default."""
    return dataclasses.field(default=options[0], metadata={"options": options, "free": free})


def mapping() -> Any:
    """A setting that is a JSON object, and empty by default."""
    return dataclasses.field(default_factory=dict, hash=False)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    reader: ClassVar[str] = "carc"  # the command whose settings these are

    steps: int = number(0, 0, free=True)  # 0: as many as `epochs` takes
    epochs: float = number(2.0, 0.001, free=True)
    batch_size: int = number(50, 1, 100_000)
    pool_batches: int = number(50, 1)  # batches' worth of examples that are sorted by length
    seed: int = number(0, 0, 2**32 - 1)

    optimizer: str = choice("adam", "adadelta")
    learning_rate: float = number(0.001, 0)
    schedule: str = choice("constant", "cosine", "halving")
    warmup_steps: int = number(0, 0)  # of the cosine schedule, and a tenth of the run at most
    weight_decay: float = number(0.0, 0, 1)
    clip_norm: float = number(5.0, 1e-6)
    average_weights: float = number(0.0, 0, 0.99999)  # the decay of a moving average; 0: none

    evaluate_every: int = number(1000, 1, free=True)
    patience: int = number(0, 0, free=True)  # evaluations with no new best; 0: never stop early
    checkpoint_every: int = number(50, 1, free=True)
    checkpoint_seconds: float = number(30.0, 0, free=True)  # one that is due sooner is skipped
    tensorboard: bool = dataclasses.field(default=False, metadata={"free": True})

    precision: str = choice("auto", "float32", "float16", "bfloat16", free=True)
    accumulate: int = number(1, 1, 100_000, free=True)  # parts that a device takes a batch in
    gpu_memory_gb: float = number(0.0, 0, free=True)  # 0: grow on demand
    distribute: str = choice("auto", "off", "mirrored", "multi-worker", free=True)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    def changed(self, changes: Mapping[str, object]) -> Self:
        """A copy with other values, which may be given as text."""
        names = [field.name for field in dataclasses.fields(self) if field.name[0] != "_"]
        for name in changes:
            if name not in names:
                close = difflib.get_close_matches(name, names) or names
                raise InputError(f"there is no setting {name!r}; try {', '.join(close)}")
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]

    def for_examples(self, count: int) -> Self:
        """A copy whose `steps` is set."""
        steps = self.steps or math.ceil(self.epochs * math.ceil(count / self.batch_size))
        return self.changed({"steps": steps})

    def identity(self) -> dict[str, Any]:
        """The settings that decide what each step learns."""
        fields = dataclasses.fields(self)
        names = [field.name for field in fields if not field.metadata.get("free")]
        if self.schedule == "cosine":  # which is stretched over the whole run
            names.append("steps")
        return {name: getattr(self, name) for name in names}


AnySettings = TypeVar("AnySettings", bound=TrainingSettings)


def with_steps(changes: Mapping[str, object] | None, steps: int | None) -> dict[str, object]:
    return dict(changes or {}) | ({} if steps is None else {"steps": steps})


def from_recipe(
    recipes: Mapping[str, AnySettings],
    name: str,
    changes: Mapping[str, object] | None = None,
    steps: int | None = None,
) -> AnySettings:
    """A recipe with a user's changes. Their `epochs` beat the recipe's `steps`, and their
    `checkpoint_every` its `checkpoint_seconds`."""
    if name not in recipes:
        raise InputError(f"there is no recipe {name!r}; choose from {', '.join(recipes)}")
    changes = with_steps(changes, steps)
    rivals = {"epochs": "steps", "checkpoint_every": "checkpoint_seconds"}
    beaten = {rival: 0 for setting, rival in rivals.items() if setting in changes}
    return recipes[name].changed(beaten | changes)


def _checked(field: dataclasses.Field, given: object) -> object:
    kind: Any = field.type
    if kind is dict:
        return _as_json_object(field.name, given)
    try:
        value = _TRUTHS[str(given).lower()] if kind is bool else kind(str(given))
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{field.name} must be {wanted}, not {given!r}") from None
    if (options := field.metadata.get("options")) and value not in options:
        raise InputError(f"{field.name} must be one of {', '.join(options)}, not {given!r}")
    if (bounds := field.metadata.get("bounds")) and not bounds[0] <= value <= bounds[1]:
        raise InputError(f"{field.name} must be from {bounds[0]} to {bounds[1]:,.0f}, not {given}")
    return value


def _as_json_object(name: str, given: object) -> dict[str, Any]:
    """A copy, as a stored file will give it back."""
    try:
        value = json.loads(given if isinstance(given, str) else json.dumps(given))
    except (TypeError, ValueError):
        value = None
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a JSON object, not {given!r}")
    return value
