"""`make benchmark`: speed and memory on real batches, each arm in a process of its own."""
