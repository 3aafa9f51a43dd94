"""Training a table's cells, and recording what they measure."""
