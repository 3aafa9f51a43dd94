"""What a reader's model gives a run, and the commands that answer and export."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

import keras

from reader_core import stored
from reader_core.errors import InputError
from reader_core.layers.dropout import Noise, NoiseGauge, masks_from
from reader_core.training import backends, forks
from reader_core.training.fitted_model import FittedModel
from reader_core.training.weights import named_weights
from reader_core.types import Batch, Inputs, Tensor


class ReaderModel(FittedModel):
    """The base of both readers. A subclass makes its layers, and then calls `finish`."""

    frozen_weights: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Any, vocabulary_size: int, **kwargs: Any) -> None:
        super().__init__(settings, vocabulary_size, **kwargs)
        self._own = _Untracked()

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

    def finish(self) -> None:
        """Build and compile the model, as the last act of its constructor."""
        self.build()
        self.compile()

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
        """The same weights under the present dtype policy and distribution strategy, with other
        `settings` if they are given."""
        changes = {"dtype": None, "settings": dataclasses.asdict(settings or self.settings)}
        twin = self.from_config(self.get_config() | changes)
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
        if self.vocabulary_size and not self.vocabulary.words:
            raise InputError("this model has no vocabulary, so its export could not read text")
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
        if format not in ("tf_saved_model", "onnx"):
            raise InputError(f'a reader is exported as "tf_saved_model" or "onnx", not {format!r}')
        if keras.backend.backend() != "tensorflow":
            raise InputError("exporting needs the TensorFlow backend")
        from reader_core.training import export

        write = export.to_onnx if format == "onnx" else export.to_saved_model
        return write(
            self,
            Path(filepath),
            input_signature[0] if input_signature else self.batch_specs,
            **kwargs,
        )


class _Untracked:
    """Holds functions where Keras does not take them for the model's state."""

    def __init__(self) -> None:
        self.backbone: Callable[[], keras.Model]
        self.functions: dict[str, Callable] = {}
