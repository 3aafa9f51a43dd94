"""Making and measuring the models that the package carries."""
