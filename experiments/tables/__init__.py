"""One short declaration for each of the papers' tables."""
