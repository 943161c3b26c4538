"""Published forms, their responses and their invitations, as rows."""

import dataclasses
import functools
import json
import sqlite3
from typing import Any

from ask_daemon.model.answers import Answer
from ask_daemon.model.ask import Agent
from ask_daemon.model.published import Document, Invitation, Published, Submission
from ask_daemon.store.database import Database

_FORMS = "SELECT * FROM published JOIN form_versions USING (slug, version)"
_document_of = functools.lru_cache(32)(Document.model_validate_json)


def _form_of(row: sqlite3.Row) -> Published:
    plain = {name: row[name] for name in ("slug", "created_at", "last_number", "version", "source")}
    agent = Agent.model_validate_json(row["agent"])
    return Published(**plain, agent=agent, closed=bool(row["closed"]), document=_document_of(row["document"]))


class PublishedTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def get(self, slug: str) -> Published | None:
        row = self.database.row(f"{_FORMS} WHERE slug = ?", slug)
        return _form_of(row) if row else None

    def newest_first(self) -> list[Published]:
        return [_form_of(row) for row in self.database.rows(f"{_FORMS} ORDER BY created_at DESC")]

    def count(self) -> int:
        return int(self.database.rows("SELECT count(*) FROM published")[0][0])

    def document(self, slug: str, version: int) -> Document | None:
        row = self.database.row("SELECT document FROM form_versions WHERE slug = ? AND version = ?", slug, version)
        return _document_of(row[0]) if row else None

    def save(self, form: Published) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                """INSERT INTO published (slug, agent, created_at, closed, version) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT (slug) DO UPDATE SET closed = excluded.closed, version = excluded.version""",
                (form.slug, form.agent.model_dump_json(), form.created_at, form.closed, form.version),
            )
            connection.execute(
                "INSERT OR IGNORE INTO form_versions VALUES (?, ?, ?, ?)",
                (form.slug, form.version, form.source, form.document.model_dump_json(exclude_none=True)),
            )

    def delete(self, slug: str) -> None:
        self.database.write("DELETE FROM published WHERE slug = ?", slug)

    # Responses

    def _submissions(self, condition: str, *parameters: object) -> list[Submission]:
        rows = self.database.rows(
            f"""SELECT form_responses.*, document FROM form_responses JOIN form_versions USING (slug, version)
                WHERE {condition}""",
            *parameters,
        )
        return [
            Submission(
                **{
                    name: row[name] for name in ("slug", "number", "id", "version", "submitted_at", "status", "message")
                },
                form=_document_of(row["document"]).form,
                answers=tuple(Answer.model_validate(answer) for answer in json.loads(row["answers"])),
                context=json.loads(row["context"]),
            )
            for row in rows
        ]

    def submission(self, response_id: str) -> Submission | None:
        return next(iter(self._submissions("id = ?", response_id)), None)

    def after(self, slug: str, number: int, limit: int, context: dict[str, str] | None = None) -> list[Submission]:
        """Oldest first; only those whose context has every pair of `context`."""
        condition = """slug = ? AND number > ? AND NOT EXISTS (
            SELECT key, value FROM json_each(?) EXCEPT SELECT key, value FROM json_each(context))"""
        return self._submissions(f"{condition} ORDER BY number LIMIT ?", slug, number, json.dumps(context or {}), limit)

    def before(self, slug: str, number: int, limit: int) -> list[Submission]:
        """Newest first."""
        return self._submissions("slug = ? AND number < ? ORDER BY number DESC LIMIT ?", slug, number, limit)

    def response_count(self, slug: str) -> int:
        return int(self.database.rows("SELECT count(*) FROM form_responses WHERE slug = ?", slug)[0][0])

    def submitted_since(self, slug: str, moment: float) -> int:
        sql = "SELECT count(*) FROM form_responses WHERE slug = ? AND submitted_at > ?"
        return int(self.database.rows(sql, slug, moment)[0][0])

    def add(self, new: Submission) -> None:
        answers = json.dumps([answer.model_dump(exclude_defaults=True) for answer in new.answers], ensure_ascii=False)
        with self.database.transaction() as connection:
            connection.execute(
                "INSERT INTO form_responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                (
                    new.slug,
                    new.number,
                    new.id,
                    new.version,
                    answers,
                    json.dumps(new.context),
                    new.submitted_at,
                    new.status,
                ),
            )
            connection.execute("UPDATE published SET last_number = ? WHERE slug = ?", (new.number, new.slug))

    def set_status(self, changed: Submission) -> None:
        sql = "UPDATE form_responses SET status = ?, message = ? WHERE id = ?"
        self.database.write(sql, changed.status, changed.message, changed.id)

    def delete_response(self, slug: str, response_id: str) -> None:
        self.database.write("DELETE FROM form_responses WHERE slug = ? AND id = ?", slug, response_id)

    # Invitations

    def invitations(self, value: str, column: str = "slug") -> list[Invitation]:
        rows = self.database.rows(f"SELECT * FROM form_invitations WHERE {column} = ? ORDER BY address", value)
        return [Invitation(**row) for row in map(dict, rows)]

    def save_invitation(self, invitation: Invitation) -> None:
        sql = "INSERT OR REPLACE INTO form_invitations VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self.database.write(sql, *dataclasses.astuple(invitation))

    def mark_answered(self, invitation: Invitation) -> None:
        """In place: 0 and 1 take the same room, so where the row lies in the file says nothing of when."""
        self.database.write("UPDATE form_invitations SET answered = 1 WHERE id = ?", invitation.id)

    def set_offers_links(self, slug: str, offers: bool) -> None:
        self.database.write("UPDATE published SET offers_links = ? WHERE slug = ?", offers, slug)

    def offering_links(self) -> list[str]:
        """The slugs, newest first. Answers do not count: a notice that went with a response would name its sender."""
        rows = self.database.rows(
            """SELECT slug FROM published WHERE offers_links AND NOT closed AND EXISTS (
                   SELECT 1 FROM form_invitations WHERE form_invitations.slug = published.slug
                   AND NOT revoked AND mail IN ('unmailed', 'failed'))
               ORDER BY created_at DESC"""
        )
        return [row["slug"] for row in rows]

    # Deliveries that were given up

    def add_failure(self, slug: str, label: str, error: str) -> None:
        self.database.write(
            """INSERT INTO form_failures VALUES (?, ?, ?, 1)
               ON CONFLICT (slug, label) DO UPDATE SET count = count + 1, error = excluded.error""",
            *(slug, label, error),
        )

    def remove_failure(self, slug: str, label: str) -> None:
        with self.database.transaction() as connection:
            connection.execute("UPDATE form_failures SET count = count - 1 WHERE slug = ? AND label = ?", (slug, label))
            connection.execute("DELETE FROM form_failures WHERE slug = ? AND count = 0", (slug,))

    def failures(self, slug: str) -> list[sqlite3.Row]:
        return self.database.rows("SELECT label, error, count FROM form_failures WHERE slug = ? LIMIT 50", slug)

    def forget_message(self, message_id: str) -> None:
        self.database.write("DELETE FROM outbox WHERE id = ?", message_id)

    # Calls that a shim may replay

    def recall(self, call_key: str) -> dict[str, Any] | None:
        row = self.database.row("SELECT result FROM form_calls WHERE key = ?", call_key)
        return dict(json.loads(row[0])) if row else None

    def remember(self, call_key: str, result: dict[str, Any], day: int) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM form_calls WHERE day < ?", (day - 7,))
            connection.execute(
                "INSERT INTO form_calls VALUES (?, ?, ?, ?)", (call_key, result["slug"], json.dumps(result), day)
            )

    def forget_call(self, call_key: str) -> None:
        self.database.write("DELETE FROM form_calls WHERE key = ?", call_key, durable=False)
