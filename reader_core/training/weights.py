"""A model's weights by name: the path of attributes to each, such as `encoder/stack/0/…/kernel`.

Keras's own paths won't do, since they number unnamed layers by how many the process has made.
"""

import keras


def named_weights(model: keras.Layer) -> dict[str, keras.Variable]:
    """In the order of `model.weights`."""
    names: dict[int, str] = {}
    seen: set[int] = set()

    def visit(value: object, path: str) -> None:
        if isinstance(value, keras.Variable):
            names.setdefault(id(value), path)
        elif isinstance(value, list | tuple | dict):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                visit(inner, f"{path}/{key}")
        elif isinstance(value, keras.Layer) and id(value) not in seen:
            seen.add(id(value))
            attributes = vars(value) | getattr(value, "_modules", {})  # PyTorch's place for layers
            for name in sorted(attributes):
                if not name.startswith("_"):
                    visit(attributes[name], f"{path}/{name}")
            # Some are private, as a Dense layer's kernel and a Sequential's layers are.
            private = [weight for weight in value.weights if id(weight) not in names]
            for index, weight in enumerate(private):
                names[id(weight)] = f"{path}/{index if len(private) > 1 else weight.name}"

    visit(model, "")
    return {names[id(weight)].removeprefix("/"): weight for weight in model.weights}
