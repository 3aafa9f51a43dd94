"""From a file to its paragraphs."""
