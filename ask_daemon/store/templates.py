"""Templates: one JSON file each, which people may edit by hand. Nothing is cached, so an edit applies at once."""

import hashlib
import json
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ask_daemon.config import jsonc, textfile
from ask_daemon.model import limits
from ask_daemon.model.base import Value, iso_time, shorten
from ask_daemon.model.errors import Invalid, NotFound, StorageFailed
from ask_daemon.model.parsing import storable, validated
from ask_shim import files

_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_ID_RULE = "an id has up to 64 lower-case letters, digits, - and _, and begins with a letter or digit"

Pictures = dict[str, Annotated[str, Field(pattern="^data:image/")]]  # by their paths in the spec


class Template(Value):
    id: str
    title: str
    description: str | None = None
    spec: dict[str, Any]
    pictures: Pictures
    updated_at: str


class Broken(NamedTuple):
    id: str
    problem: str


class TemplateFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def install(self, starters: Sequence[Mapping[str, Any]]) -> None:
        """Once for each folder, so that a deleted starter stays deleted."""
        marker = self.path / ".starters-installed"
        if not marker.exists():
            for starter in starters:
                if starter["id"] not in self._files():
                    self.save(starter["id"], starter["title"], starter["description"], starter["spec"])
            self._write(marker, "")

    def listing(self) -> tuple[list[Template], list[Broken]]:
        templates, broken = [], []
        for template_id in self._files():
            try:
                templates.append(self.get(template_id))
            except (Invalid, NotFound) as error:
                broken.append(Broken(template_id, str(error)))
        return templates, broken

    def get(self, template_id: str) -> Template:
        """The file's name is the id, whatever a copied file says inside."""
        path = self._find(template_id)
        template_id = path.stem.lower()
        if not _ID.fullmatch(template_id):
            raise Invalid(f"{path.name}: rename the file; {_ID_RULE}.")
        document = jsonc.load_object(self.text(template_id), path.name)
        try:
            fields = {name.lower(): value for name, value in storable(document).items()}
            stored = {
                "id": template_id,
                "title": fields.get("title") or template_id,
                "description": fields.get("description") or None,
                "pictures": fields.get("pictures") or {},
                "updated_at": str(fields.get("updatedat") or iso_time(path.stat().st_mtime)),
            }
            return validated(Template, stored | ({"spec": fields["spec"]} if "spec" in fields else {}))
        except Invalid as error:
            raise Invalid(f"{path.name}: {error}") from None

    def text(self, template_id: str) -> str:
        path = self._find(template_id)
        if path.stat().st_size > limits.MESSAGE_BYTES:
            raise Invalid(f"{path.name} is larger than 4 MiB, which is the limit.")
        return textfile.read(path)

    def version(self, template_id: str) -> str | None:
        """Changes with the file's text. None if there is no such template."""
        try:
            return hashlib.sha256(self.text(template_id).encode(errors="replace")).hexdigest()
        except NotFound:
            return None

    def save(
        self,
        template_id: str,
        title: str,
        description: str | None,
        spec: Mapping[str, Any],
        pictures: Mapping[str, str] | None = None,
    ) -> Template:
        if not _ID.fullmatch(template_id):
            raise Invalid(f"id: {_ID_RULE}.")
        template = Template(
            id=template_id,
            title=title,
            description=description,
            spec=dict(spec),
            pictures=dict(pictures or {}),
            updated_at=iso_time(time.time()),
        )
        document = template.model_dump(
            exclude={name for name in ("description", "pictures") if not getattr(template, name)}
        )
        text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
        if len(text.encode()) > limits.MESSAGE_BYTES:
            raise Invalid("The template and its pictures are larger than 4 MiB, which is the limit.")
        path = self._files().get(template_id, self.path / f"{template_id}.json")
        self._write(path, text)
        return template

    def delete(self, template_id: str) -> None:
        try:
            self._find(template_id).unlink()
        except OSError as error:
            raise StorageFailed(f"Cannot delete the template: {error.strerror}.") from error

    def _files(self) -> dict[str, Path]:
        # Names that begin with a dot are editors' and Finder's own.
        paths = sorted(path for path in self.path.glob("[!.]*.[jJ][sS][oO][nN]") if path.is_file())
        return {storable(path.stem.lower()): path for path in paths}

    def _find(self, template_id: str) -> Path:
        found = self._files()
        if path := found.get(template_id.strip().lower()):
            return path
        known = f"The templates are {', '.join(found)}." if found else "There are none."
        raise NotFound(f'template: there is no template "{shorten(template_id, 64)}". {known}')

    def _write(self, path: Path, text: str) -> None:
        try:
            files.write_private(str(path), text.encode())
        except OSError as error:
            raise StorageFailed(f"Cannot write {path}: {error.strerror}.") from error
