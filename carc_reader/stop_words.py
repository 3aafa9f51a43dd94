"""The words of a question that say little about where its answer is."""

_COMMON = """
    a about after an and any are as at be been before being by can could did do does during for from
    had has have he her his how i if in into is it its many me much my of on or our s she should
    that the their them there these they this to was we were what when where which who whom whose
    why will with would you your
"""
STOP_WORDS = frozenset(_COMMON.split())


def telling(words: list[str]) -> list[str]:
    """Without the commonest, unless it has no others."""
    return [word for word in words if word not in STOP_WORDS] or words
