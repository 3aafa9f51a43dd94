"""The BiGRU for PyTorch on an NVIDIA card, in kernels of our own."""
