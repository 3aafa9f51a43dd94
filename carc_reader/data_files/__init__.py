"""The files that questions come in."""
