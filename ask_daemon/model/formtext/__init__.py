"""The .form language, which docs/reference/forms.md describes."""

from ask_daemon.model.formtext.meaning import Reading, read_form
from ask_daemon.model.formtext.outline import Fault, InvalidForm, tidy

__all__ = ["Fault", "InvalidForm", "Reading", "read_form", "tidy"]
