"""One question's named values, as a file's row or a program's dict has them."""
