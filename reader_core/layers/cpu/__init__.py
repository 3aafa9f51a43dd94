"""The BiGRU on a CPU: compiled loops, their sharing between cores, and TensorFlow's way to them."""
