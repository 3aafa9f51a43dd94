"""For tools that look for it: the package is described in pyproject.toml."""

from setuptools import setup

setup()
