"""Rules, and the calls that each has allowed."""

import json
import sqlite3
from collections.abc import Sequence

from ask_daemon.model.ask import Summary
from ask_daemon.model.rules.need import Need
from ask_daemon.model.rules.rule import Project, Reach, Rule
from ask_daemon.store.asks import summary_of
from ask_daemon.store.database import Database

_IN_PROJECT = "credential = ? AND host IS ? AND project = ?"


def _rule_of(row: sqlite3.Row) -> Rule:
    plain = {name: row[name] for name in ("id", "agent_id", "agent_title", "created_at", "uses", "last_used_at")}
    project = Project(row["credential"], row["host"], row["project"])
    return Rule(**plain, project=project, reach=Reach.model_validate_json(row["reach"]))


def _key(project: Project) -> tuple[str, str | None, str]:
    return project.credential, project.host, project.path


class RuleTable:
    def __init__(self, database: Database) -> None:
        self.database = database

    def all(self) -> list[Rule]:
        """Newest first."""
        return [_rule_of(row) for row in self.database.rows("SELECT * FROM rules ORDER BY seq DESC")]

    def get(self, rule_id: str) -> Rule | None:
        row = self.database.row("SELECT * FROM rules WHERE id = ?", rule_id)
        return _rule_of(row) if row else None

    def has_any(self, project: Project) -> bool:
        return self.database.row(f"SELECT 1 FROM rules WHERE {_IN_PROJECT} LIMIT 1", *_key(project)) is not None

    def covering(self, need: Need, project: Project, agent_id: str | None) -> Rule | None:
        """The oldest, among the project's and this agent's."""
        rows = self.database.rows(
            f"""SELECT * FROM rules WHERE {_IN_PROJECT} AND pattern IN (SELECT value FROM json_each(?))
                AND (agent_id IS NULL OR agent_id = ?) ORDER BY seq""",
            *_key(project),
            json.dumps(need.patterns),
            agent_id,
        )
        return next((rule for rule in map(_rule_of, rows) if rule.reach.covers(need)), None)

    def insert(self, rule: Rule) -> None:
        """Unless the same rule is there already."""
        reach = rule.reach
        same = self.database.rows(
            f"SELECT reach FROM rules WHERE {_IN_PROJECT} AND pattern = ? AND agent_id IS ?",
            *_key(rule.project),
            reach.pattern,
            rule.agent_id,
        )
        if reach not in (Reach.model_validate_json(row["reach"]) for row in same):
            self.database.write(
                """INSERT INTO rules (id, credential, host, project, agent_id, agent_title, pattern, reach, created_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                rule.id,
                *_key(rule.project),
                *(rule.agent_id, rule.agent_title, reach.pattern, reach.model_dump_json(), rule.created_at),
            )

    def delete(self, rule_id: str) -> None:
        self.database.write("DELETE FROM rules WHERE id = ?", rule_id)

    def delete_for_agent(self, agent_id: str) -> bool:
        return bool(self.database.write("DELETE FROM rules WHERE agent_id = ?", agent_id))

    def record_use(self, rules: Sequence[Rule], ask: Summary) -> None:
        with self.database.transaction() as connection:
            for rule in rules:
                sql = "UPDATE rules SET uses = uses + 1, last_used_at = ? WHERE id = ?"
                connection.execute(sql, (ask.settled_at, rule.id))
                connection.execute("INSERT INTO rule_uses SELECT seq, ? FROM rules WHERE id = ?", (ask.seq, rule.id))

    def allowed_by(self, rule_id: str, before: int | None, limit: int) -> list[Summary]:
        rows = self.database.rows(
            """SELECT asks.* FROM rule_uses CROSS JOIN asks ON asks.seq = ask_seq
               WHERE rule_seq = (SELECT seq FROM rules WHERE id = ?) AND ask_seq < ? ORDER BY ask_seq DESC LIMIT ?""",
            rule_id,
            before or 2**62,
            limit,
        )
        return [summary_of(row) for row in rows]

    def open_prompt_ids(self, project: Project) -> list[str]:
        """Oldest first. The same path on another host is among them."""
        rows = self.database.rows(
            """SELECT id FROM asks JOIN forms ON forms.seq = form_seq
               WHERE status = 'open' AND json_extract(body, '$.checkout.repository') = ? ORDER BY asks.seq""",
            project.path,
        )
        return [row["id"] for row in rows]
