"""`askd install` and `askd uninstall`: plan, show, ask, write, check."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import click

from ask_daemon import integrations
from ask_daemon.cli.output import say, warn
from ask_daemon.client.exits import Exit
from ask_daemon.config import textfile
from ask_daemon.install import entries, guidance, hook_entries, leftovers
from ask_daemon.install.changes import Change, PendingEdits
from ask_daemon.install.checks import check_shim
from ask_daemon.install.diff import diff
from ask_daemon.install.launch import Launch, is_in_a_cache
from ask_daemon.install.remote import Remote, address, for_hooks
from ask_daemon.integrations.base import Integration
from ask_daemon.model.errors import AskdError, Invalid, NotFound, Unauthorized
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
    remote: Remote | None = None  # whose token is to be saved
    lacks_hooks: bool = False
    failed: bool = False
    again: "Callable[[], Plan] | None" = None  # works it out from the files as they are now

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
@click.option(
    "--hooks/--no-hooks",
    default=None,
    help="Whether to bring the client's agents, questions and permission prompts to the inbox. Asked unless --yes.",
)
@click.option("--agents-md", is_flag=True, help="Also add lines to ./AGENTS.md that tell a model when to ask.")
@click.option("--url", help="Use the daemon at this address, and start none here.")
@click.option(
    "--token-file",
    type=click.File("rb"),
    help="Has the agent token for --url; - is standard input. Otherwise it is ASKD_TOKEN, or is asked for.",
)
def install(
    names: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    project: bool,
    hooks: bool | None,
    agents_md: bool,
    url: str | None,
    token_file: IO[bytes] | None,
) -> int:
    """Add askd to your MCP clients."""
    if token_file and url is None:
        raise click.UsageError("--token-file needs --url.")
    found = (client for client in CLIENTS.values() if (client.has_projects or not project) and client.is_present())
    if not (clients := _clients_named(names, project) or list(found)):
        raise NotFound(
            f"No client was found. Name one of {', '.join(CLIENTS)}, "
            f"or give yours the command {' '.join(Launch.own().command)}"
        )
    if is_in_a_cache():
        warn(
            f"This askd runs from a cache, {sys.prefix}, so clients will lose it when that is cleaned. "
            "Install it with `uv tool install` or `pipx install`, and run `askd install` again."
        )
    remote = None if url is None else Remote(address(url))
    if remote and not dry_run:
        remote = _with_token(remote, token_file)
    folder, may_ask = Path.cwd() if project else None, not yes and not dry_run and _has_terminal()
    with_hooks = clients if hooks else []
    if hooks is None and may_ask:
        with_hooks = _offer_hooks(clients, folder)
    plans = [_plan_install(client, folder, client in with_hooks, remote) for client in clients]
    if agents_md:
        plans.append(_plan_guidance(guidance.add))
    for plan in plans:
        if not plan.changes and not plan.failed:
            say(f"{plan.title}: up to date.")
    status = _confirm_and_write(plans, dry_run=dry_run, yes=yes)
    if status is None:
        _check_and_advise([plan for plan in plans if plan.launch and not plan.failed], agents_md)
    if hooks is None and not may_ask and (lacking := [plan.title for plan in plans if plan.lacks_hooks]):
        say(f"With --hooks, the agents and permission prompts of {', '.join(lacking)} come to the inbox too.")
    return _status(plans) if status is None else status


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def _with_token(remote: Remote, file: IO[bytes] | None) -> Remote:
    """Tried before anything is written."""
    given = textfile.decode(file.read(), "--token-file") if file else os.environ.get("ASKD_TOKEN")
    if not given and not file and (saved := remote.saved_token()):
        with contextlib.suppress(Unauthorized):
            (known := Remote(remote.url, saved)).check()
            return known
    if not given and not file and _has_terminal():
        given = click.prompt(f"The token that `askd token` prints at {remote.url}", hide_input=True)
    if not given:
        raise Invalid(
            "--url needs what `askd token` prints where the daemon runs. Give it in ASKD_TOKEN or --token-file."
        )
    (remote := Remote(remote.url, given.strip())).check()
    return remote


def _offer_hooks(clients: list[Integration], project: Path | None) -> list[Integration]:
    lacking = []
    for client in clients:
        with contextlib.suppress(AskdError):  # its plan says what is wrong with the file
            if client.hooks and not hook_entries.are_installed(PendingEdits(), client, project):
                lacking.append(client)
    if lacking:
        say("With hooks, the inbox shows what each agent is doing, and takes its permission prompts and your replies.")
    return [client for client in lacking if click.confirm(f"Add them to {client.title}?", default=True)]


def _plan_install(client: Integration, project: Path | None, hooks: bool, remote: Remote | None) -> Plan:
    plan, edits = Plan(client.title, notes=[client.note, client.project_note if project else ""]), PendingEdits()
    plan.again = partial(_plan_install, client, project, hooks and bool(client.hooks), remote)
    with plan.attempt():
        plan.launch, plan.remote = entries.add(edits, client, project, remote.options if remote else {}), remote
        # Hooks that are there already are brought up to date.
        if client.hooks and (hooks or hook_entries.are_installed(edits, client, project)):
            flags, unsaved = for_hooks(plan.launch)
            plan.remote = remote or unsaved
            before = [change.after for change in edits.changes()]
            hook_entries.add(edits, client, project, flags)
            if [change.after for change in edits.changes()] != before:
                plan.notes.insert(0, client.hooks.note)
        elif hooks:
            say(f"{client.title}: askd has no hooks for it.")
        else:
            plan.lacks_hooks = bool(client.hooks)
        plan.changes = edits.changes()
    return plan


def _check_and_advise(plans: list[Plan], has_guidance: bool) -> None:
    for remote in {plan.remote for plan in plans if plan.remote and plan.remote.token != plan.remote.saved_token()}:
        remote.save()
        say(f"Saved the token in {remote.token_file}, which only you can read.")
    if launches := [plan.launch for plan in plans if plan.launch]:
        finding = check_shim(launches)
        if finding.level != "ok":
            raise AskdError(
                f"The clients are set up, but {finding.subject} does not work. {finding.text} {finding.fix}"
            )
        say(f"Checked {finding.subject}. {finding.text}")
    if not (changed := [plan for plan in plans if plan.changes]):
        return
    if not has_guidance:
        say(f"\nThese lines in AGENTS.md tell a model when to ask; --agents-md adds them.\n\n{guidance.LINES.rstrip()}")
    click.secho("\nStill to do", bold=True)
    say(f"Restart {', '.join(plan.title for plan in changed)} to use askd. `askd doctor` checks the whole set-up.")
    for plan in changed:
        for note in filter(None, plan.notes):
            say(f"{plan.title}: {note}")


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
    """Take askd out of your MCP clients. Its history, rules and settings stay."""
    plans = [_plan_guidance(guidance.remove)] if agents_md else []
    for client in _clients_named(names, project) or [
        each for each in CLIENTS.values() if each.has_projects or not project
    ]:
        plans.append(_plan_removal(client, Path.cwd() if project else None, hooks))
    if not any(plan.changes or plan.failed for plan in plans):
        say("Nothing that `askd install` writes was found.")
    if (status := _confirm_and_write(plans, dry_run=dry_run, yes=yes)) is not None:
        return status
    if changed := [plan.title for plan in plans if plan.changes and plan.title != "AGENTS.md"]:
        say(f"\nRestart {', '.join(changed)} for this to take effect.")
    if left := list(leftovers.describe()):
        click.secho("\nLeft in place", bold=True)
        say("\n".join(left))
    return _status(plans)


def _plan_removal(client: Integration, project: Path | None, only_hooks: bool) -> Plan:
    plan, edits = Plan(client.title, again=partial(_plan_removal, client, project, only_hooks)), PendingEdits()
    with plan.attempt():
        (hook_entries.remove if only_hooks else entries.remove)(edits, client, project)
        plan.changes = edits.changes()
    return plan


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
        if not _has_terminal():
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
    # A running client saves its own file while the person reads the diff. Their yes holds for the same lines.
    if plan.again and any(change.is_stale for change in plan.changes):
        fresh = plan.again().changes
        if [change.effect for change in fresh] == [change.effect for change in plan.changes]:
            plan.changes = fresh
    for change in plan.changes:
        change.check()
    for change in plan.changes:
        # Config files come to hold secrets, so new ones are private.
        backup = change.write(new_mode=0o644 if change.touched is None else 0o600)
        say(f"{'Removed' if change.deletes else 'Wrote'} {change.path}" + (f" (backup: {backup})" if backup else ""))
