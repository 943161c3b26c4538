"""The catalogue of refusals. Each has a sentence for people and a stable code for programs."""

from typing import ClassVar


class AskdError(Exception):
    code: ClassVar[str] = "failed"
    http_status: ClassVar[int] = 500

    def details(self) -> dict[str, object]:
        """What a program needs besides the sentence and the code."""
        return {}


class Invalid(AskdError):
    code = "invalid"
    http_status = 400


class Unauthorized(AskdError):
    code = "unauthorized"
    http_status = 401


class Forbidden(AskdError):
    code = "forbidden"
    http_status = 403


class NotFound(AskdError):
    code = "not_found"
    http_status = 404


class Conflict(AskdError):
    code = "conflict"
    http_status = 409


class AlreadySettled(Conflict):
    code = "already_settled"


class TooLarge(AskdError):
    code = "too_large"
    http_status = 413


class TooMany(AskdError):
    code = "too_many"
    http_status = 429


class Reinstalled(AskdError):
    """The daemon's code in memory no longer matches the modules and pages that it would load."""


class StorageFailed(AskdError):
    code = "storage_failed"
    http_status = 507
