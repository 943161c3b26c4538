"""A real client in a sandbox's home. All that it knows of askd is what `askd install` writes."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.clients.isolate import is_isolated
from tests.clients.model import ScriptedModel, values_in
from tests.support.waiting import until

PROMPT = "Ask me."
PATIENCE = 240  # four clients may be starting at once


def program(name):
    assert is_isolated(), "Real clients run only where there is no network: python3 scripts/dev.py clients"
    return Path(os.environ["CLIENTS_BIN"]).absolute() / name


def _write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


# Each points its client at the scripted model and keeps it from calling home; it returns the command and variables.


def _claude_code(home, project, url):
    first_run = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["none"]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    _write(home / ".claude.json", first_run)
    env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return ["claude", "--print", PROMPT], env | {"DISABLE_AUTOUPDATER": "1"}


def _codex(home, project, url):
    lines = (
        'model_provider = "scripted"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features.plugins = false",
        "[model_providers.scripted]",
        'name = "scripted"',
        f'base_url = "{url}/v1"',
        'wire_api = "responses"',
        f"[projects.{json.dumps(str(project))}]",
        'trust_level = "trusted"',
    )
    _write(home / ".codex/config.toml", "\n".join(lines) + "\n")
    return ["codex", "exec", "--skip-git-repo-check", PROMPT], {}


def _gemini(home, project, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    _write(home / ".gemini/settings.json", settings)
    _write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    return ["gemini", "--model", "flash", "--prompt", PROMPT], {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}


def _opencode(home, project, url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "none"},
        "models": {"model": {"modalities": {"input": ["text", "image"], "output": ["text"]}}},
    }
    settings = {"model": "scripted/model", "provider": {"scripted": provider}, "enabled_providers": ["scripted"]}
    # It allows every tool unless told otherwise, which would leave askd's approvals untested.
    _write(home / ".config/opencode/opencode.json", settings | {"share": "disabled", "permission": {"*": "ask"}})
    switches = (f"OPENCODE_DISABLE_{name}" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"))
    offline = {"npm_config_offline": "true"}  # with a plugin, it would wait 70 s for npm
    return ["opencode", "run", "--title", "test", PROMPT], dict.fromkeys(switches, "1") | offline


CLIENTS = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini, "opencode": _opencode}


class RealClient:
    """Installs askd for the client. After `start`, its model calls `tool` with `arguments`."""

    def __init__(self, sandbox, name, arguments, tool="ask_user", install_flags=()):
        self.sandbox, self.name = sandbox, name
        self.model = ScriptedModel(tool, arguments)
        self._log = sandbox.root / f"{name}.log"
        self._process = None
        self._command, self._env = CLIENTS[name](sandbox.root / "home", sandbox.project, self.model.url)
        installed = sandbox.run("install", name, "--yes", *install_flags)
        assert installed.returncode == 0, installed.stdout + installed.stderr

    def __enter__(self):
        return self

    def __exit__(self, *details):
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.model.__exit__(*details)

    def start(self):
        name, *arguments = self._command
        return self._spawn(program(name), *arguments)

    def start_in_terminal(self, *arguments, **variables):
        """In its terminal interface, which has prompts that a headless run lacks. Nothing is typed."""
        self._env |= variables
        in_pty = "import pty, sys; pty.spawn(sys.argv[1:])"
        return self._spawn(sys.executable, "-c", in_pty, program(self._command[0]), *arguments, stdin=subprocess.PIPE)

    def _spawn(self, *command, **options):
        env = self._env | {"ASKD_HOME": None}  # the shim has to learn it from the config
        with self._log.open("w") as log:
            options |= {"stdout": log, "stderr": subprocess.STDOUT, "start_new_session": True}
            self._process = self.sandbox.spawn(*command, env=env, **options)
        return self

    @property
    def output(self):
        return f"{self.name} received {self.model.received}, and printed:\n{self._log.read_text(errors='replace')}"

    def asked(self, title):
        """The id of the ask that this client's call is waiting for, once it is."""

        def found():
            assert self._process.poll() is None, self.output
            asks = self.sandbox.asks("open") if self.sandbox.runtime else []
            return next((ask["id"] for ask in asks if ask["waiting"] and ask["title"] == title), None)

        return until(found, f"{self.name} to ask", PATIENCE)

    def finish(self):
        """Once the client has ended: every value, at any depth, that the model was given as the call's result."""
        assert self._process.wait(PATIENCE) == 0, self.output
        assert self.model.received, self.output
        return list(values_in(self.model.received))

    def result(self):
        """askd's result object, as the model received it."""
        results = [value for value in self.finish() if isinstance(value, dict) and {"id", "status"} <= value.keys()]
        results = [result for result in results if "message" in result]
        assert results, self.output
        return results[0]
