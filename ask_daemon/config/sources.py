"""Settings from flags, then variables, then the config file, which is read again whenever it changes."""

import difflib
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from ask_daemon.config import jsonc, textfile
from ask_daemon.config.settings import KEYS, NEED_RESTART, SECRETS, Settings
from ask_daemon.model.errors import Invalid, StorageFailed
from ask_daemon.model.parsing import squash
from ask_shim import files
from ask_shim.places import Places

log = logging.getLogger(__name__)

Source = Literal["flag", "variable", "file", "default"]
MASK = "********"
NO_OPEN = "noOpen"  # ask-mcp's setting: the opposite of autoOpenBrowser


_SPELLINGS = {squash(key): key for key in KEYS} | {"timeout": "timeoutMs", "noopen": NO_OPEN}


def canonical(name: str) -> str | None:
    """The key that `name` means, however it is spelled."""
    return _SPELLINGS.get(squash(name))


def known_key(name: str) -> str:
    if key := canonical(name):
        return key
    close = difflib.get_close_matches(name, KEYS, n=1)
    raise Invalid(f'There is no setting "{name}".' + (f' Did you mean "{close[0]}"?' if close else ""))


def variable_name(key: str) -> str:
    return "ASKD_" + KEYS[key].upper()


def _checked(key: str, value: object, where: str) -> Any:
    try:
        return Settings.model_validate({key: value}).model_dump(mode="json")[key]
    except ValidationError as error:
        raise Invalid(f"{where}: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None


def _from_variables(environ: Mapping[str, object]) -> dict[str, Any]:
    """askd's own, over those that ask-mcp had."""
    values: dict[str, Any] = {}
    for prefix in ("ASK_MCP_", "ASKD_"):
        for name, value in environ.items():
            if value != "" and name.startswith(prefix) and (key := canonical(name.removeprefix(prefix))):
                values |= _setting(key, value, name)
    if "dataDir" in values:
        values["dataDir"] = os.path.abspath(os.path.expanduser(values["dataDir"]))
    return values


def _setting(key: str, value: object, where: str) -> dict[str, Any]:
    if key == NO_OPEN:
        return {"autoOpenBrowser": not _checked("autoOpenBrowser", value, where)}
    return {key: _checked(key, value, where)}


@dataclass(frozen=True)
class Entry:
    key: str
    value: Any  # secrets are masked
    source: Source
    needs_restart: bool
    description: str


class Config:
    def __init__(self, path: Path, environ: Mapping[str, object], flags: Mapping[str, object] | None = None) -> None:
        self.path = path
        self.flags = {key: _checked(key, value, key) for key, value in (flags or {}).items()}
        self.variables = _from_variables(environ)
        self.problem: str | None = None  # why the file, as it is now, is not in force
        self.warnings: list[str] = []
        self.on_reload: Callable[[], None] = lambda: None
        self._stamp = files.stamp(str(path))
        self._file = self._parse(self._text())
        self._settings = self._merge()
        self.at_start = self._settings

    @property
    def current(self) -> Settings:
        self.refresh()
        return self._settings

    def refresh(self) -> None:
        if (stamp := files.stamp(str(self.path))) != self._stamp:
            self._stamp = stamp
            self._reload()

    def entries(self) -> list[Entry]:
        values = self.current.model_dump(mode="json")
        layers: dict[Source, Mapping[str, Any]] = {"flag": self.flags, "variable": self.variables, "file": self._file}
        return [
            Entry(
                key=key,
                value=MASK if key in SECRETS and values[key] else values[key],
                source=next((source for source, layer in layers.items() if key in layer), "default"),
                needs_restart=key in NEED_RESTART,
                description=Settings.model_fields[name].description or "",
            )
            for key, name in KEYS.items()
        ]

    def mismatched_keys(self, requested: Mapping[str, object], corrections: Mapping[str, object]) -> list[str]:
        """The keys among `requested` whose values this daemon does not have. `corrections` override its settings."""
        actual = self.current.model_dump() | self.at_start.model_dump(include={KEYS[key] for key in NEED_RESTART})
        actual |= corrections
        wanted = {key: _checked(key, value, key) if key in KEYS else value for key, value in requested.items()}
        return [key for key, value in wanted.items() if value != actual.get(key) and (key, value) != ("port", 0)]

    def data_folder(self, settings: Settings | None = None) -> Path:
        """Where a daemon that starts with them keeps its data. A relative folder is relative to the config file."""
        name = (settings or self.current).data_dir or Places().data_folder
        try:
            return self.path.parent / Path(name).expanduser()
        except (RuntimeError, ValueError):
            raise Invalid(f"dataDir: there is no home folder for {name}.") from None

    def with_changes(self, changes: Mapping[str, object]) -> Settings:
        """The settings with `changes` made, as if no flag or variable overrode those."""
        values = self._settings.model_dump(mode="json")
        for name, value in changes.items():
            values.pop(key := known_key(name), None)
            if value not in (None, ""):
                values |= _setting(key, value, key)
        return Settings.model_validate(values)

    def update(self, changes: Mapping[str, object]) -> None:
        """Write `changes` into the file, keeping its comments. None restores a default."""
        text = self._text()
        self._parse(text)  # a broken file is never overwritten
        spelled = {canonical(name): name for name in jsonc.load_object(text, str(self.path))}
        for name, value in changes.items():
            key = known_key(name)
            if key == NO_OPEN:
                raise Invalid("Set autoOpenBrowser, which is the opposite of noOpen.")
            stored = None if value in (None, "") else _checked(key, value, key)
            if key == "autoOpenBrowser" and NO_OPEN in spelled:
                text = jsonc.assign(text, [spelled[NO_OPEN]], None)
            if stored is not None or key in spelled:
                text = jsonc.assign(text, [spelled.get(key, key)], stored)
        _check_tokens(Settings.model_validate(self._parse(text) | self.variables | self.flags))
        try:
            files.write_private(str(self.path), text.encode())
        except OSError as error:
            raise StorageFailed(f"Cannot write {self.path}: {error.strerror}.") from error
        self._stamp = files.stamp(str(self.path))
        self._reload()

    def _reload(self) -> None:
        try:
            self._file = self._parse(self._text())
            self._settings, self.problem = self._merge(), None
        except Invalid as error:
            self.problem = str(error)
            log.warning("%s The settings stay as they were.", error)
        self.on_reload()

    def _text(self) -> str:
        return textfile.read(self.path) if self.path.exists() else ""

    def _parse(self, text: str) -> dict[str, Any]:
        values: dict[str, Any] = {}
        self.warnings = []
        for name, value in jsonc.load_object(text, str(self.path)).items():
            where = f"{self.path}, line {jsonc.line_of(text, name)}"
            try:
                key = known_key(name)
            except Invalid as unknown:
                # Not an error: the file may be shared with a newer release.
                self.warnings.append(f"{where}: {unknown}")
                continue
            if value not in (None, ""):
                values |= _setting(key, value, f"{where}: {name}")
        return values

    def _merge(self) -> Settings:
        return _check_tokens(Settings.model_validate(self._file | self.variables | self.flags))


def _check_tokens(settings: Settings) -> Settings:
    if settings.auth_token and settings.auth_token == settings.admin_token:
        raise Invalid("authToken and adminToken must differ, or an agent could answer its own questions.")
    return settings
