"""What `make_optimizer`'s optimisers do, in a few PyTorch operations that never wait for the card.

The state stays in Keras's own variables, which become views of a few long tensors. So checkpoints
are those of any other run.
"""

import math
from collections.abc import Sequence

import keras
import torch

from reader_core.training.stepping import inner_optimizer, weight_averages
from reader_core.types import Tensor


class FlatUpdate:
    """Add the gradient of `scale` × the loss to `gradient`, and then call it."""

    def __init__(self, optimizer: keras.Optimizer, weights: Sequence[keras.Variable]) -> None:
        self.optimizer = inner = inner_optimizer(optimizer)
        self.scaler = None if inner is optimizer else optimizer
        self.is_adam = isinstance(inner, keras.optimizers.Adam)
        self.weights = _flattened(weights)
        self.first, self.second = (
            _flattened([variable for variable in inner.variables if variable.name.endswith(kind)])
            for kind in (("_momentum", "_velocity") if self.is_adam else ("_grad", "_delta_var"))
        )
        self.averages = _flattened(weight_averages(inner)) if inner.use_ema else None
        self.gradient = torch.zeros_like(self.weights)
        self.scale = self.scaler.dynamic_scale.value if self.scaler else self.weights.new_ones(())
        self.schedule = inner.get_config()["learning_rate"]

    @torch.no_grad()
    def __call__(self) -> None:
        optimizer, gradient, count = self.optimizer, self.gradient, self.optimizer.iterations.value
        norm = torch.linalg.vector_norm(gradient) / self.scale
        gradient *= (optimizer.global_clipnorm / norm).clamp(max=1) / self.scale
        taken = torch.ones_like(norm)
        if self.scaler:  # a step that overflows changes nothing but the scale
            taken = norm.isfinite().float()
            gradient.nan_to_num_(0, 0, 0)
            self._rescale(self.scaler, taken)

        rate = self._rate_at(count) * taken
        if optimizer.weight_decay:
            self.weights *= 1 - optimizer.weight_decay * rate
        (self._adam if self.is_adam else self._adadelta)(rate, count + 1, taken)
        if self.averages is not None:
            self.averages.lerp_(self.weights, taken * (1 - optimizer.ema_momentum * (count > 0)))
        count += taken.int()
        gradient.zero_()

    def _adam(self, rate: Tensor, count: Tensor, taken: Tensor) -> None:
        adam = self.optimizer
        self.first.lerp_(self.gradient, (1 - adam.beta_1) * taken)
        self.second.lerp_(self.gradient.square(), (1 - adam.beta_2) * taken)
        unbiased = [-(count * math.log(beta)).expm1() for beta in (adam.beta_1, adam.beta_2)]
        rate = rate * unbiased[1].sqrt() / unbiased[0]
        self.weights.addcdiv_(self.first * -rate, self.second.sqrt().add_(adam.epsilon))

    def _adadelta(self, rate: Tensor, count: Tensor, taken: Tensor) -> None:
        share, epsilon = (1 - self.optimizer.rho) * taken, self.optimizer.epsilon
        self.first.lerp_(self.gradient.square(), share)
        change = self.gradient * ((self.second + epsilon) / (self.first + epsilon)).sqrt_()
        self.second.lerp_(change.square(), share)
        self.weights.addcmul_(change, -rate)

    def _rate_at(self, count: Tensor) -> Tensor:
        if isinstance(self.schedule, float):
            return self.optimizer.learning_rate.value  # which may be halved between steps
        cosine = self.schedule["config"]  # Keras's own reads the count on the host
        peak = cosine["warmup_target"] or cosine["initial_learning_rate"]
        warmup, decay = cosine["warmup_steps"], cosine["decay_steps"]
        falling = (1 + torch.cos(math.pi * ((count - warmup) / decay).clamp(max=1))) / 2
        return peak * torch.where(count < warmup, count / max(warmup, 1), falling)

    def _rescale(self, scaler: keras.Optimizer, taken: Tensor) -> None:
        calm = (scaler.step_counter.value + 1) * taken
        grows = calm >= scaler.dynamic_growth_steps
        scaler.step_counter.value.copy_(calm * ~grows)
        self.scale *= (1 + taken) / 2 * (1 + grows)


def _flattened(variables: Sequence[keras.Variable]) -> Tensor:
    tensors = [variable.value for variable in variables]
    flat = torch.nn.utils.parameters_to_vector(tensors).detach()
    torch.nn.utils.vector_to_parameters(flat, tensors)  # which leaves them views of it
    return flat
