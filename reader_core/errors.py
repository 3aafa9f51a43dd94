"""Errors that the user can put right."""


class InputError(ValueError):
    """Bad input or settings. The message is one line, and the commands show it as it is."""


class DivergedError(InputError):
    """Training met a loss or weights that are not finite."""
