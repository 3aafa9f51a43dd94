"""NumPy versions of the building blocks, for one unpadded example at a time."""

import numpy as np


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def gru_step(cell, x, state):
    kernel, recurrent_kernel, bias = cell.get_weights()
    x_update, x_reset, x_new = np.split(x @ kernel + bias[0], 3)
    h_update, h_reset, h_new = np.split(state @ recurrent_kernel + bias[1], 3)
    update = sigmoid(x_update + h_update)
    return update * state + (1 - update) * np.tanh(x_new + sigmoid(x_reset + h_reset) * h_new)


def gru(layer, sequence):
    states = [np.zeros(layer.units)]
    for x in sequence:
        states.append(gru_step(layer.cell, x, states[-1]))
    return np.array(states[1:])


def bigru(layer, sequence):
    forward, backward = gru(layer.forward_gru, sequence), gru(layer.backward_gru, sequence[::-1])
    if not layer.return_sequences:
        return np.concatenate([forward[-1], backward[-1]])
    return np.hstack([forward, backward[::-1]])


def randomise(layer):
    """So that zero biases and unit scales can hide no mistake."""
    random = np.random.default_rng(1)
    for weight in layer.trainable_weights:
        weight.assign(random.normal(scale=0.5, size=weight.shape))
