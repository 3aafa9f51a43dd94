"""What a run is taught: the training set, negatives, soft labels and repairs."""
