"""The languages that Duebell speaks, and their gettext catalogues.

The .po files are read as they are, so there is no compiled copy to go stale. Babel writes them,
but is too large for a phone.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from sync.text import Text

LANGUAGES = {"en": "English", "ko": "한국어", "zh": "简体中文"}
CATALOGUES = Path(__file__).parents[1] / "views" / "locales"

_ENTRY = re.compile(r'^(#,.*fuzzy.*\n(?:#.*\n)*)?msgid ((?:".*"\n)+)msgstr ((?:".*"\n)+)', re.M)


def language_for(tag: str) -> str:
    """The one of LANGUAGES that serves a tag such as `ko-KR` or `zh_CN.UTF-8`."""
    code = re.split("[-_.:@]", tag)[0].lower()
    return code if code in LANGUAGES else "en"


def speaker(tag: str) -> Callable[[Text], str]:
    """What has no translation stays English."""
    code = language_for(tag)
    known = {} if code == "en" else _catalogue(code)
    return lambda text: text.render(lambda template: known.get(template, template))


def translations(po: str) -> dict[str, str]:
    """The finished entries of a catalogue: not its header, nor the empty, fuzzy or obsolete."""
    entries = (
        (_unquoted(template), _unquoted(words))
        for fuzzy, template, words in _ENTRY.findall(po + "\n")
        if not fuzzy
    )
    return {template: words for template, words in entries if template and words}


@cache
def _catalogue(code: str) -> dict[str, str]:
    loader: Any = __spec__.loader  # which also reads within the archive that a phone imports from
    content = loader.get_data(str(CATALOGUES / f"{code}.po"))
    return translations(content.decode().replace("\r\n", "\n"))


def _unquoted(lines: str) -> str:
    return str(json.loads(lines.replace('"\n"', "")))
