"""What makes a reader one self-contained `.keras` file."""

import dataclasses
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

import keras

from reader_core import backends
from reader_core.errors import InputError
from reader_core.files import replacing
from reader_core.types import Inputs, Shape
from reader_core.vocabulary import Vocabulary

FORMAT_VERSION = 1


class ReaderModel(keras.Model):
    """A model that carries its settings, its vocabulary and a format version.

    A subclass names its `settings_class`, describes its batches in `batch_specs` and
    `target_shape`, and is built and compiled, with a loss per example, once it is constructed.
    """

    settings_class: ClassVar[Any]
    target_shape: ClassVar[Shape]

    def __init__(self, settings: Any, vocabulary_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = settings
        self.vocabulary_size = vocabulary_size
        self.vocabulary = Vocabulary()
        self._inference = _Functions()

    @property
    def batch_specs(self) -> dict[str, keras.InputSpec]:
        raise NotImplementedError

    def build(self, input_shape: Any = None) -> None:
        specs = self.batch_specs.items()
        self.call({name: keras.KerasTensor(spec.shape, spec.dtype) for name, spec in specs})

    def finish(self, loss: Callable) -> None:
        """Build and compile the model, as the last act of its constructor."""
        self.build()
        optimizer = keras.optimizers.Adam(0.001, global_clipnorm=self.settings.clip_norm)
        self.compile(optimizer, loss, jit_compile=False)

    def infer(self, method: Callable, inputs: Inputs) -> Any:
        """Run one of this model's methods on a batch, traced once for batches of every size."""
        functions = self._inference.by_name
        if method.__name__ not in functions:
            traced = backends.current().inference_function(method, self.batch_specs)
            functions[method.__name__] = traced
        return functions[method.__name__](inputs)

    def copy(self) -> Self:
        """The same model under the present dtype policy and distribution strategy."""
        twin = self.from_config(self.get_config() | {"dtype": None})
        twin.vocabulary = self.vocabulary
        twin.set_weights(self.get_weights())
        return twin

    def learn_from(self, other: keras.Model) -> None:
        """Take the trainable weights of a model with the same architecture."""
        for weight, learnt in zip(self.trainable_weights, other.trainable_weights, strict=True):
            weight.assign(learnt.numpy())

    def save_whole(self, path: Path) -> None:
        """Like `save`, but an interruption leaves the old file as it was."""
        with replacing(path) as draft:
            self.save(draft)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """`keras.saving.load_model`, with one-line errors."""
        path = Path(path)
        path = path / "model.keras" if path.is_dir() else path
        if not path.exists():
            raise InputError(f"{path}: there is no such model file")
        if path.suffix != ".keras" or not zipfile.is_zipfile(path):
            raise InputError(f"{path}: it is not a whole .keras file")
        try:
            model = keras.saving.load_model(path.resolve())
        except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
            cause = str(error).strip().splitlines()[-1][:200]
            raise InputError(f"{path}: it can't be loaded as {cls.__name__}: {cause}") from error
        if not isinstance(model, cls):
            raise InputError(f"{path}: it holds {type(model).__name__}, not {cls.__name__}")
        return model

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "format_version": FORMAT_VERSION,
            "settings": dataclasses.asdict(self.settings),
            "vocabulary_size": self.vocabulary_size,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        if (version := config.pop("format_version")) > FORMAT_VERSION:
            raise InputError(f"its format, {version}, is newer than this release: upgrade carc-tf")
        return cls(cls.settings_class(**config.pop("settings")), **config)

    def get_compile_config(self) -> dict[str, Any] | None:
        # Keras would build the optimiser on loading, and warn that the file has no slots for it.
        # A model that `fit` has not touched is compiled by its constructor anyway.
        return super().get_compile_config() if self.optimizer.built else None

    def save_assets(self, folder: str) -> None:
        Path(folder, "vocabulary.json").write_text(
            json.dumps(self.vocabulary.words, separators=(",", ":"))
        )

    def load_assets(self, folder: str) -> None:
        self.vocabulary = Vocabulary(json.loads(Path(folder, "vocabulary.json").read_text()))


class _Functions:
    """Holds traced functions where Keras does not track them as the model's state."""

    def __init__(self) -> None:
        self.by_name: dict[str, Callable] = {}
