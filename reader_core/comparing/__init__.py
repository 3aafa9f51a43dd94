"""What a system gets wrong, and where two differ, for either reader. It needs no Keras."""
