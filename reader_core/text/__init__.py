"""From files to token ids and batches. Nothing here imports Keras."""
