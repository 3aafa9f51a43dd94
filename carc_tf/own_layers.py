"""A researcher's own layers, which settings name in place of ours."""

import keras

from carc_tf.settings import Settings
from reader_core.errors import InputError


def layer_class(settings: Settings, setting: str, ours: type[keras.Layer]) -> type[keras.Layer]:
    """Only a class that the user has registered: a model's file never makes us import code."""
    if not (name := getattr(settings, setting)):
        return ours
    found = keras.saving.get_registered_object(name)
    if not (isinstance(found, type) and issubclass(found, keras.Layer)):
        raise InputError(
            f"{setting} is {name!r}, and no layer is registered with Keras by that name: import "
            "its file first, or give a command --layers FILE"
        )
    return found
