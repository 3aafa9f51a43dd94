"""Opening, writing, downloading and caching files. Nothing here imports Keras."""
