"""The arguments of the form tools, and the check of a source against this daemon."""

from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ask_daemon.config.settings import Settings
from ask_daemon.model.errors import Invalid
from ask_daemon.model.formtext import Fault, InvalidForm, Reading, read_form
from ask_daemon.model.formtext.outline import did_you_mean, quoted
from ask_daemon.model.published import Progress
from ask_daemon.service.channels import Channels
from ask_daemon.service.forms.library import MASK
from ask_daemon.surfaces.network import check_url
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.specs.people import Person, split_people

LONGEST_WAIT_SECONDS = 30 * 60


class FormReference(Arguments):
    synonyms: ClassVar = {"form": "slug", "url": "slug", "form_id": "slug"}

    slug: str

    @field_validator("slug")
    @classmethod
    def _slug_from_url(cls, text: str) -> str:
        return urlsplit(text.strip()).path.rstrip("/").rpartition("/")[2]


class SourceSpec(Arguments):
    synonyms: ClassVar = {"form": "source", "document": "source", "text": "source", "content": "source"}

    source: str
    slug: str | None = None


class EditSpec(FormReference):
    source: str
    base_source: str | None = None


class SearchSpec(Arguments):
    synonyms: ClassVar = {"search": "query"}

    query: str = ""
    slug: str | None = None


class ReadSpec(FormReference):
    synonyms: ClassVar = FormReference.synonyms | {"after": "cursor", "since": "cursor", "timeout": "timeout_seconds"}

    cursor: str | None = None
    context: dict[str, str | int] = Field({}, max_length=100)
    limit: int = Field(50, ge=1)
    timeout_seconds: float = Field(LONGEST_WAIT_SECONDS, ge=0)


class StatusSpec(Arguments):
    synonyms: ClassVar = {"id": "response_id", "note": "message"}

    response_id: str
    status: Progress
    message: str | None = Field(None, max_length=5000)


class InviteSpec(FormReference):
    synonyms: ClassVar = FormReference.synonyms | {"email": "emails", "people": "emails", "invitees": "emails"}

    emails: list[Person] = Field(min_length=1, max_length=200)
    message: str = Field("", max_length=2000)

    @classmethod
    def reshape(cls, repaired: dict[str, Any], sent: dict[str, Any]) -> dict[str, Any]:
        return split_people(repaired, "emails")


class RevokeSpec(FormReference):
    synonyms: ClassVar = FormReference.synonyms | {"address": "email", "id": "email", "invite_id": "email"}

    email: str


def checked(source: str, settings: Settings, channels: Channels) -> Reading:
    """Raises `InvalidForm`, also for a destination that responses could not be sent to."""
    reading, faults = read_form(source), []
    for line in reading.destinations:
        if line.word == "channel" and not channels.exists(line.value):
            hint = (
                did_you_mean(line.value, channels.names()) or " list_channels has the names; create_channel adds one."
            )
            faults.append(Fault(line.line, f"There is no channel {quoted(line.value)}.{hint}"))
        elif line.word == "webhook" and line.value.startswith(MASK):
            faults.append(Fault(line.line, "This stands for a URL only in the form that it came from. Write the URL."))
        elif line.word == "webhook" and len(line.value.split()) > 1:
            faults.append(Fault(line.line, "@webhook takes one URL, with no spaces. Give each a line of its own."))
        elif line.word == "webhook":
            try:
                check_url(line.value, settings)
            except Invalid as error:
                faults.append(Fault(line.line, f"@webhook: {error}"))
    if faults:
        raise InvalidForm(faults)
    return reading
