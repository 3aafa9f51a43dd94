"""CARC: reading comprehension by coattention and adaptive adjustment."""
