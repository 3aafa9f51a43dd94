"""What makes `compile`, `fit`, `evaluate` and `predict` work on a reader as on any Keras model."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import keras

from reader_core.errors import InputError
from reader_core.training import backends
from reader_core.training.epochs import Epochs, evaluating
from reader_core.training.stored_model import StoredModel
from reader_core.types import Preprocessed, Shape

# On PyTorch, Keras saves an optimiser under a module that no other backend can import.
_OF_ONE_BACKEND = re.compile(r"keras\.src\.backend\.torch\.optimizers\.\w+")


class FittedModel(StoredModel):
    """A subclass describes its batches in `batch_specs` and `target_shape`, and has `own_loss`."""

    target_shape: ClassVar[Shape]
    is_batch_major: ClassVar[bool] = True  # in every input, so that Keras may cut a batch up

    @property
    def batch_specs(self) -> dict[str, keras.InputSpec]:
        raise NotImplementedError

    @property
    def own_loss(self) -> Callable:
        """From targets and the model's outputs to a loss for each example."""
        raise NotImplementedError

    def named_metrics(self) -> dict[str, keras.Metric]:
        raise NotImplementedError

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
            metrics = [
                ours.get(metric, metric) if isinstance(metric, str) else metric
                for metric in metrics
            ]
        loss = self.own_loss if loss is None else loss
        super().compile(optimizer, loss, loss_weights, metrics, *others, **kwargs)

    def get_compile_config(self) -> dict[str, Any]:
        config = super().get_compile_config() or {}
        optimizer = keras.saving.serialize_keras_object(self.optimizer)  # with its present rate
        return config | {"optimizer": optimizer, "has_slots": self.optimizer.built}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras's own gives up on a model that overrides `compile`, and would warn of an optimiser
        that was saved before its first step."""
        portable = _OF_ONE_BACKEND.sub("keras.optimizers", json.dumps(config))
        config = keras.saving.deserialize_keras_object(json.loads(portable))
        has_slots = config.pop("has_slots", True)
        self.compile(**config)
        if has_slots:
            self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, y: Any = None, *others: Any, **kwargs: Any) -> Any:
        """Keras's `fit`, on the batches of `dataset`."""
        if isinstance(validation := kwargs.get("validation_data"), list | tuple):
            x_and_y = self._with_targets(*validation[:2])
            kwargs["validation_data"] = validation if x_and_y[1] is not None else x_and_y[0]
        elif validation is not None:
            kwargs["validation_data"], _ = self._with_targets(validation, None)
        return super().fit(*self._with_targets(x, y), *others, **kwargs)

    def evaluate(self, x: Any = None, y: Any = None, *others: Any, **kwargs: Any) -> Any:
        """Keras's `evaluate`. Of any `dataset`, it scores each question once and as it is."""
        with evaluating():
            return super().evaluate(*self._with_targets(x, y), *others, **kwargs)

    def predict(self, x: Any, *others: Any, **kwargs: Any) -> Any:
        """Keras's `predict`, on `dataset(..., training=False)` or on what `preprocess` gave."""
        return super().predict(self._as_batches(x, None)[0], *others, **kwargs)

    def predict_on_batch(self, x: Any) -> Any:
        return super().predict_on_batch(x.inputs if isinstance(x, Preprocessed) else x)

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Any:
        if y is None:
            raise InputError("these batches have no answers: take them from dataset(questions)")
        return super().compute_loss(x, y, y_pred, sample_weight, training)

    def dataset_of(self, epochs: Epochs, answered: Callable[[], Any] | None = None) -> Any:
        """A backend's dataset. One with no targets has `answered`, which makes one with them."""
        dataset = backends.current().dataset(self, epochs, with_targets=answered is None)
        dataset.answered = answered
        return dataset

    def _with_targets(self, x: Any, y: Any = None) -> tuple[Any, Any]:
        answered = getattr(x, "answered", None)
        return (answered(), y) if answered else self._as_batches(x, y)

    def _as_batches(self, x: Any, y: Any) -> tuple[Any, Any]:
        if isinstance(x, Preprocessed):
            x = x.inputs
        is_batch = isinstance(x, Mapping) and self.batch_specs.keys() <= x.keys()
        if not is_batch and isinstance(x, str | os.PathLike | list | tuple | Mapping):
            raise InputError("Keras takes batches, and not text: give it model.dataset(questions)")
        if not is_batch or self.is_batch_major:
            return x, y
        inputs = {name: x[name] for name in self.batch_specs}
        batch = inputs if y is None else (inputs, y)
        return backends.current().dataset(self, Epochs(1, lambda _: batch), y is not None), None
