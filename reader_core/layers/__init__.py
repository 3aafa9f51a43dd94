"""The layers that both readers are built of."""
