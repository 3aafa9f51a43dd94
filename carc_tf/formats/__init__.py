"""The files that questions come in, and that predictions go to."""

from carc_tf.formats.questions import read_examples

__all__ = ["read_examples"]
