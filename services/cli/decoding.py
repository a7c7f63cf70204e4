"""Python keeps a byte that is not text as a lone surrogate, which would be saved as `?`."""

import os
import sys

from sync.text import Refused, Text, say, verbatim


def not_text(what: Text, encoding: str) -> Text:
    return say(
        "{what} is not valid {encoding} text. Convert it, or check the terminal's encoding.",
        what=what,
        encoding=encoding.upper(),
    )


def decoded(words: str, secret_name: str | None = None) -> str:
    """An argument, a path or a variable's value, unless it holds such a byte."""
    try:
        words.encode()
    except UnicodeEncodeError:
        encoding = sys.getfilesystemencoding()
        shown = secret_name or f'"{os.fsencode(words).decode(encoding, "backslashreplace")}"'
        raise Refused(not_text(verbatim(shown), encoding)) from None
    return words
