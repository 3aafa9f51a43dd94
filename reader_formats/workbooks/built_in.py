"""The format codes that a workbook gives only by number."""

from xlrd.formatting import std_format_strings

# How a plain date or an amount of money looks is up to the region of the computer that opens the
# file, which we can't know.
BUILT_IN = {
    **std_format_strings,
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 55), 57, 58], "yyyy-mm-dd"),
    **{22: "yyyy-mm-dd h:mm", 32: "h:mm", 33: "h:mm:ss"},
}
