"""A PDF holds only letters and their places: from those to words, lines and paragraphs."""
