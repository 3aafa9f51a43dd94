"""What the readers share. Internal: nothing in this package is a stable interface."""
