"""The papers' tables and the benchmark. The names below declare a table of one's own."""

from experiments.tables.declarations import Claim, Experiment, Row

__all__ = ["Claim", "Experiment", "Row"]
