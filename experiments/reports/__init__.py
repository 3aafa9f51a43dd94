"""Tables, figures and verdicts, drawn from the records alone."""
