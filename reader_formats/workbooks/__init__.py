"""From a workbook to the text of its cells."""
