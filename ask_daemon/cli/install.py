"""`askd install` and `askd uninstall`: plan, show, ask, write, check."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import click

from ask_daemon import integrations
from ask_daemon.cli.output import say, warn
from ask_daemon.client.exits import Exit
from ask_daemon.install import entries, guidance, hook_entries
from ask_daemon.install.changes import Change, PendingEdits
from ask_daemon.install.checks import check_shim
from ask_daemon.install.diff import diff
from ask_daemon.install.launch import Launch
from ask_daemon.integrations.base import Integration
from ask_daemon.model.errors import AskdError, Invalid, NotFound
from ask_daemon.render.plain import inert

CLIENTS = integrations.all_clients()
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass
class Plan:
    """The changes for one client. If one of its files cannot be edited, none is."""

    title: str
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    launch: Launch | None = None
    failed: bool = False

    @contextlib.contextmanager
    def attempt(self, outcome: str = "left alone") -> Iterator[None]:
        try:
            yield
        except (AskdError, OSError, UnicodeError) as error:
            warn(f"{self.title}: {outcome}. {error}")
            self.failed = True


def _clients_named(names: tuple[str, ...], project: bool) -> list[Integration]:
    clients = {}
    for name in names:
        if not (client := integrations.find(name)):
            raise Invalid(f'There is no client "{name}". Use {", ".join(CLIENTS)}.')
        if project and not client.has_projects:
            raise Invalid(f"{client.title} has no settings for a project. Leave out --project.")
        clients[client.name] = client
    return list(clients.values())


def _common_options(command: Callable[..., int]) -> Callable[..., int]:
    for option in (
        click.option("--project", is_flag=True, help="For the current folder only, in place of your own settings."),
        click.option("--yes", "-y", is_flag=True, help="Do not ask first."),
        click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing."),
        click.argument("names", nargs=-1, metavar="[CLIENT]..."),
    ):
        command = option(command)
    return command


@click.command(epilog=f"CLIENT is one of {', '.join(CLIENTS)}. With none, every one that is found.")
@_common_options
@click.option("--hooks", is_flag=True, help="Also send the client's own questions and permission prompts to the inbox.")
@click.option("--agents-md", is_flag=True, help="Also add lines to ./AGENTS.md that tell a model when to ask.")
def install(names: tuple[str, ...], dry_run: bool, yes: bool, project: bool, hooks: bool, agents_md: bool) -> int:
    """Add askd to your MCP clients."""
    found = (client for client in CLIENTS.values() if (client.has_projects or not project) and client.is_present())
    if not (clients := _clients_named(names, project) or list(found)):
        raise NotFound(
            f"No client was found. Name one of {', '.join(CLIENTS)}, "
            f"or give yours the command {' '.join(Launch.own().command)}"
        )
    plans = [_plan_install(client, Path.cwd() if project else None, hooks) for client in clients]
    if agents_md:
        plans.append(_plan_guidance(guidance.add))
    for plan in plans:
        if not plan.changes and not plan.failed:
            say(f"{plan.title}: up to date.")
    if (status := _confirm_and_write(plans, dry_run=dry_run, yes=yes)) is not None:
        return status

    if launches := [plan.launch for plan in plans if plan.launch and not plan.failed]:
        finding = check_shim(launches)
        if finding.level != "ok":
            raise AskdError(
                f"The clients are set up, but {finding.subject} does not work. {finding.text} {finding.fix}"
            )
        say(f"Checked {finding.subject}. {finding.text}")
    if changed := [plan for plan in plans if plan.launch and plan.changes and not plan.failed]:
        say(f"\nRestart {', '.join(plan.title for plan in changed)} to use askd.")
        for plan in changed:
            if notes := " ".join(filter(None, plan.notes)):
                say(f"{plan.title}: {notes}")
        if not agents_md:
            say(f"\nThese lines in AGENTS.md tell a model when to ask; --agents-md adds them.\n\n{guidance.LINES}")
    return _status(plans)


def _plan_install(client: Integration, project: Path | None, hooks: bool) -> Plan:
    plan, edits = Plan(client.title, notes=[client.note, client.project_note if project else ""]), PendingEdits()
    with plan.attempt():
        plan.launch = entries.add(edits, client, project)
        # Hooks that are there already follow askd to its new path.
        if client.hooks and (hooks or hook_entries.are_installed(edits, client, project)):
            hook_entries.add(edits, client, project)
            plan.notes.append(client.hooks.note)
        elif hooks:
            say(f"{client.title}: askd has no hooks for it.")
        plan.changes = edits.changes()
    return plan


def _plan_guidance(edit: Callable[[Path], list[Change]]) -> Plan:
    plan = Plan("AGENTS.md")
    with plan.attempt():
        plan.changes = edit(Path.cwd())
    return plan


@click.command(epilog=f"CLIENT is one of {', '.join(CLIENTS)}. With none, all of them.")
@_common_options
@click.option("--hooks", is_flag=True, help="Remove only the hooks.")
@click.option("--agents-md", is_flag=True, help="Also remove askd's lines from ./AGENTS.md.")
def uninstall(names: tuple[str, ...], dry_run: bool, yes: bool, project: bool, hooks: bool, agents_md: bool) -> int:
    """Take askd out of your MCP clients. Its own settings and history stay."""
    plans = [_plan_guidance(guidance.remove)] if agents_md else []
    for client in _clients_named(names, project) or [
        each for each in CLIENTS.values() if each.has_projects or not project
    ]:
        plan, edits = Plan(client.title), PendingEdits()
        with plan.attempt():
            (hook_entries.remove if hooks else entries.remove)(edits, client, Path.cwd() if project else None)
            plan.changes = edits.changes()
        plans.append(plan)
    if not any(plan.changes or plan.failed for plan in plans):
        say("Nothing that `askd install` writes was found.")
    return _confirm_and_write(plans, dry_run=dry_run, yes=yes) or _status(plans)


def _status(plans: list[Plan]) -> int:
    return Exit.FAILURE if any(plan.failed for plan in plans) else 0


def _confirm_and_write(plans: list[Plan], *, dry_run: bool, yes: bool) -> int | None:
    """An exit status if it stopped short of writing."""
    pending = [plan for plan in plans if plan.changes]
    for plan in pending:
        click.secho(plan.title, bold=True)
        for line in (line for change in plan.changes for line in diff(change)):
            click.secho(inert(line), fg=_COLOURS[line[0]])
        say("")
    if dry_run:
        say("Nothing was changed: this is a dry run.")
        return _status(plans)
    if pending and not yes:
        if not (sys.stdin and sys.stdin.isatty()):
            warn("Nothing was changed: there is no terminal to ask in. Add --yes to make these changes.")
            return Exit.USAGE
        if not click.confirm("Make these changes?"):
            say("Nothing was changed.")
            return Exit.UNANSWERED
    for plan in pending:
        with plan.attempt("not finished"):
            _write(plan)
    return None


def _write(plan: Plan) -> None:
    for change in plan.changes:
        change.check()
    for change in plan.changes:
        # Config files come to hold secrets, so new ones are private.
        backup = change.write(new_mode=0o644 if change.touched is None else 0o600)
        say(f"{'Removed' if change.deletes else 'Wrote'} {change.path}" + (f" (backup: {backup})" if backup else ""))
