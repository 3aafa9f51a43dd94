"""A Keras model's life: its settings, its training run, its file and its exports."""
