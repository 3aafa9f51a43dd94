"""A researcher's own layers, which settings name in place of ours."""

from typing import Any

import keras

from carc_tf.settings import Settings
from reader_core.errors import InputError


def make_layer(
    settings: Settings, setting: str, ours: type[keras.Layer], *arguments: Any, name: str
) -> keras.Layer:
    """`ours`, or the class that `setting` names, which also gets its `layer_arguments`."""
    extra = settings.layer_arguments.get(setting, {})
    if not (registered_name := getattr(settings, setting)):
        if extra:
            raise InputError(f"layer_arguments has some for {setting}, which names no layer")
        return ours(*arguments, name=name)
    # Only a class that the user has registered: a model's file never makes us import code.
    theirs = keras.saving.get_registered_object(registered_name)
    if not (isinstance(theirs, type) and issubclass(theirs, keras.Layer)):
        raise InputError(
            f"{setting} is {registered_name!r}, and no layer is registered with Keras by that "
            "name: import its file first, or give a command --layers FILE"
        )
    try:
        return theirs(*arguments, name=name, **extra)
    except (TypeError, ValueError) as error:
        if not extra:
            raise
        raise InputError(f"{registered_name} refuses its layer_arguments: {error}") from error
