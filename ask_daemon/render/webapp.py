"""Where the templates, static files and catalogues are."""

import re
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
_IN_WHEEL = _PACKAGE / "_webapp"

WEBAPP = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "webapp"


def joined_styles(sheets: Iterable[str]) -> str:
    """For a page that fetches nothing."""
    source = "".join((WEBAPP / "static" / "css" / f"{name}.css").read_text("utf-8") for name in sheets)
    return re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", source, flags=re.DOTALL))
