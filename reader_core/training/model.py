"""What makes a reader one self-contained `.keras` file."""

import dataclasses
import functools
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

import keras

from reader_core import stored
from reader_core.errors import InputError, other_readers, require_path
from reader_core.files.writing import replacing
from reader_core.layers.bigru import BiGRU, running
from reader_core.layers.dropout import Noise, NoiseGauge, masks_from
from reader_core.text import exports
from reader_core.text.vocabulary import Vocabulary
from reader_core.training import backends, forks
from reader_core.training.weights import named_weights
from reader_core.types import Batch, Inputs, Shape, Tensor


class ReaderModel(keras.Model):
    """A model that carries its settings, its vocabulary and a format version.

    A subclass names its `settings_class`, describes its batches in `batch_specs` and
    `target_shape`, and is built and compiled, with a loss per example, once it is constructed.
    """

    settings_class: ClassVar[Any]
    target_shape: ClassVar[Shape]
    frozen_weights: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Any, vocabulary_size: int, **kwargs: Any) -> None:
        forks.require_own_process()
        super().__init__(**kwargs)
        self.settings = settings
        self.vocabulary_size = vocabulary_size
        self.vocabulary = Vocabulary()
        self._own = _Untracked()

    @property
    def batch_specs(self) -> dict[str, keras.InputSpec]:
        raise NotImplementedError

    @property
    def unread_inputs(self) -> tuple[str, ...]:
        """The keys of a batch that `call` does not need."""
        return ()

    def build(self, input_shape: Any = None) -> None:
        # The backbone must be this first call, which is the one that a layer's `output` refers to.
        inputs = {
            name: keras.Input(batch_shape=spec.shape, dtype=spec.dtype, name=name)
            for name, spec in self.batch_specs.items()
            if name not in self.unread_inputs
        }
        outputs = self.call(inputs)
        listed = list(inputs.values())  # so a batch's other keys are ignored with no warning
        self._own.backbone = functools.cache(lambda: keras.Model(listed, outputs, name="backbone"))

    @property
    def backbone(self) -> keras.Model:
        """`call` with no dropout, as a functional model on the same weights."""
        return self._own.backbone()

    def __dir__(self) -> list[str]:
        # Keras saves each weight under the first listed attribute that leads to it.
        return [name for name in super().__dir__() if name != "backbone"]

    def finish(self, loss: Callable) -> None:
        """Build and compile the model, as the last act of its constructor."""
        self.build()
        self._own.loss = loss
        self.compile()

    def compile(
        self,
        optimizer: Any = None,
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        *others: Any,
        **kwargs: Any,
    ) -> None:
        """Keras's `compile`. With no loss it takes the model's own, and Adam unless there is an
        optimiser, so `compile(metrics=[...])` is enough. It knows the `named_metrics`."""
        if optimizer is None:
            adam = keras.optimizers.Adam(0.001, global_clipnorm=self.settings.clip_norm)
            optimizer = adam if loss is None else "rmsprop"
        if isinstance(metrics, list | tuple):
            ours = self.named_metrics()
            metrics = [ours.get(each, each) if isinstance(each, str) else each for each in metrics]
        self._own.has_metrics = bool(metrics)
        loss = self._own.loss if loss is None else loss
        super().compile(optimizer, loss, loss_weights, metrics, *others, **kwargs)

    def named_metrics(self) -> dict[str, keras.Metric]:
        raise NotImplementedError

    def named_outputs(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """What an export gives. The first is what the model itself returns."""
        raise NotImplementedError

    def training_losses(self, inputs: dict[str, Tensor], targets: Tensor) -> Tensor:
        """(batch,), with dropout on."""
        return self.loss(targets, self(inputs, training=True))

    def summed_loss(self, inputs: dict[str, Tensor], targets: Tensor, noise: Tensor) -> Tensor:
        """Of a batch, with dropout by its `noise`. As in `fit`, each example also bears what
        layers and regularisers add."""
        with masks_from(Noise(noise)):
            return keras.ops.sum(self.training_losses(inputs, targets) + sum(self.losses))

    def noise_width(self, one_example: Batch) -> int:
        """How many random numbers the dropout masks of an example take."""
        gauge = NoiseGauge()
        with masks_from(gauge), keras.StatelessScope():  # in which no variable changes
            self.training_losses(*keras.tree.map_structure(keras.ops.array, one_example))
        return gauge.wide

    @property
    def replayable(self) -> bool:
        """Whether a card may record a step: the model has `padded`, and never reads a tensor."""
        return False

    def padded(self, inputs: Inputs) -> Inputs:
        """A training batch with the same losses, in one of a few shapes."""
        raise NotImplementedError

    def infer(self, method: Callable, inputs: Inputs) -> Any:
        """Run one of this model's methods on a batch, traced once for batches of every size."""
        forks.require_own_process()
        functions = self._own.functions
        if method.__name__ not in functions:
            traced = backends.current().inference_function(method, self.batch_specs)
            functions.setdefault(method.__name__, traced)
        return functions[method.__name__](inputs)

    def copy(self, settings: Any = None) -> Self:
        """The same weights under the present dtype policy and distribution strategy."""
        changes = {"dtype": None, "settings": dataclasses.asdict(settings or self.settings)}
        twin = self.from_config(self.get_config() | changes)
        twin.vocabulary = self.vocabulary
        twin.set_weights(self.get_weights())
        return twin

    def learnt_weights(self) -> dict[str, keras.Variable]:
        """By name, without the frozen word vectors."""
        weights = named_weights(self).items()
        return {name: weight for name, weight in weights if name not in self.frozen_weights}

    def learn_from(self, other: "ReaderModel") -> list[str]:
        """Take the other's weights where name and shape match. Returns the names of the rest."""
        offered, fresh = other.learnt_weights(), []
        for name, weight in self.learnt_weights().items():
            if name in offered and offered[name].shape == weight.shape:
                weight.assign(offered[name].numpy())
            else:
                fresh.append(name)
        return fresh

    def description(self) -> dict[str, Any]:
        """All that an export needs beside its graph, to turn text into batches."""
        return {
            "format_version": stored.VERSIONS["export"],
            "reader": self.settings.reader,
            "settings": dataclasses.asdict(self.settings),
            "vocabulary": self.vocabulary.words,
        }

    def export(
        self,
        filepath: str | Path,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
        **kwargs: Any,
    ) -> None:
        """Keras's `export`. A SavedModel or an ONNX file takes any batch, and holds the
        `description`."""
        signature = input_signature or [self.batch_specs]
        if format not in ("tf_saved_model", "onnx"):
            with running(BiGRU.run_portable):
                return super().export(filepath, format, verbose, signature, **kwargs)
        if keras.backend.backend() != "tensorflow":
            raise InputError("exporting needs the TensorFlow backend")
        from reader_core.training import export

        write = export.to_onnx if format == "onnx" else export.to_saved_model
        return write(self, Path(filepath), signature[0], **kwargs)

    def save_whole(self, path: Path) -> None:
        """Like `save`, but an interruption leaves the old file as it was."""
        with replacing(path) as draft:
            self.save(draft)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """`keras.saving.load_model`, with one-line errors."""
        forks.require_own_process()
        path = _model_file(require_path(path, "model"))
        try:
            with zipfile.ZipFile(path) as archive:
                settings = json.loads(archive.read("config.json"))["config"].get("settings")
            if settings and stored.reader_of(settings) != cls.settings_class.reader:
                model = None
            else:
                model = keras.saving.load_model(path.resolve())
        except (ValueError, TypeError, KeyError, OSError, zipfile.BadZipFile) as error:
            cause = str(error).strip().splitlines()[-1].removeprefix("Exception encountered: ")
            raise InputError(
                f"{path}: it can't be loaded as {cls.__name__}: {cause[:300]}"
            ) from error
        if model is None:
            raise other_readers(path, stored.reader_of(settings))
        if not isinstance(model, cls):
            raise InputError(f"{path}: it holds {type(model).__name__}, not {cls.__name__}")
        return model

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "format_version": stored.VERSIONS["model"],
            "settings": dataclasses.asdict(self.settings),
            "vocabulary_size": self.vocabulary_size,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(config)
        stored.require_known(config.pop("format_version"), "model", "the model")
        return cls(cls.settings_class(**stored.settings(config.pop("settings"))), **config)

    def get_compile_config(self) -> dict[str, Any] | None:
        # Keras would build the optimiser on loading, and warn that the file has no slots for it.
        # A model that `fit` has not touched is compiled by its constructor anyway.
        return (
            super().get_compile_config() if self.optimizer.built or self._own.has_metrics else None
        )

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras's own gives up on a model that overrides `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def save_assets(self, folder: str) -> None:
        Path(folder, "vocabulary.json").write_text(
            json.dumps(self.vocabulary.words, separators=(",", ":"))
        )

    def load_assets(self, folder: str) -> None:
        self.vocabulary = Vocabulary(json.loads(Path(folder, "vocabulary.json").read_text()))


class _Untracked:
    """Holds functions where Keras does not take them for the model's state."""

    def __init__(self) -> None:
        self.loss: Callable | None = None
        self.backbone: Callable[[], keras.Model]
        self.has_metrics = False
        self.functions: dict[str, Callable] = {}


def _model_file(path: Path) -> Path:
    if exports.is_onnx(path) or (path / "saved_model.pb").exists():
        raise InputError(f"{path} is an export, and this needs the .keras file that it came from")
    file = path / "model.keras" if path.is_dir() else path
    if file.suffix == ".keras" and zipfile.is_zipfile(file):
        return file
    problem = "it is not a whole .keras file" if file.exists() else "there is no such model file"
    if file.name == "model.keras" and file.with_name("checkpoint.h5").exists():
        problem += "; the run's `train` command makes it again from the checkpoint"
    raise InputError(f"{file}: {problem}")
