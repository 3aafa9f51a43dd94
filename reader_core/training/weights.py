"""A model's weights and layers by name: the path of attributes to each, such as
`encoder/stack/0/…/kernel`.

Keras's own paths won't do, since they number unnamed layers by how many the process has made.
"""

from collections.abc import Iterator

import keras


def named_weights(model: keras.Layer) -> dict[str, keras.Variable]:
    """In the order of `model.weights`."""
    names: dict[int, str] = {}
    for path, value in _inner_first(model, "", set()):
        if isinstance(value, keras.Variable):
            names.setdefault(id(value), path)
            continue
        # Some are private, as a Dense layer's kernel and a Sequential's layers are.
        private = [weight for weight in value.weights if id(weight) not in names]
        for index, weight in enumerate(private):
            names[id(weight)] = f"{path}/{index if len(private) > 1 else weight.name}"
    return {names[id(weight)].removeprefix("/"): weight for weight in model.weights}


def named_layers(model: keras.Layer) -> dict[str, keras.Layer]:
    """Each before those inside it. The model's own name is empty."""
    paths = reversed(list(_inner_first(model, "", set())))
    return {path.removeprefix("/"): x for path, x in paths if isinstance(x, keras.Layer)}


def _inner_first(
    value: object, path: str, seen: set[int]
) -> Iterator[tuple[str, keras.Variable | keras.Layer]]:
    if isinstance(value, keras.Variable):
        yield path, value
    elif isinstance(value, list | tuple | dict):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _inner_first(inner, f"{path}/{key}", seen)
    elif isinstance(value, keras.Layer) and id(value) not in seen:
        seen.add(id(value))
        attributes = vars(value) | getattr(value, "_modules", {})  # PyTorch's place for layers
        for name in sorted(attributes):
            if not name.startswith("_"):
                yield from _inner_first(attributes[name], f"{path}/{name}", seen)
        yield path, value
