"""The papers' tables and figures. Run them through make, or `python -m experiments --help`."""
