"""Files that a person adds to an answer."""

import asyncio
import mimetypes
import re
import secrets
import shutil
from pathlib import Path

from ask_daemon.config import textfile
from ask_daemon.model import limits
from ask_daemon.model.ask import Ask
from ask_daemon.model.errors import AskdError, Invalid, NotFound, StorageFailed, TooLarge
from ask_daemon.model.extras import Attachment
from ask_daemon.model.lifecycle import Event, next_status
from ask_daemon.model.parsing import storable
from ask_daemon.render import images
from ask_daemon.render.plain import inert
from ask_daemon.service.asks import Asks
from ask_daemon.store.artifacts import place_of
from ask_daemon.store.attachments import AttachmentTable
from ask_shim import files


class Attachments:
    def __init__(self, table: AttachmentTable, asks: Asks, root: Path) -> None:
        self._table, self._asks, self._root = table, asks, root

    def of(self, ask: Ask) -> dict[str, Attachment]:
        return self._table.of(ask)

    def find(self, ask_id: str, attachment_id: str) -> Attachment:
        if attachment := self._table.of(self._asks.get(ask_id)).get(attachment_id):
            return attachment
        raise NotFound("This ask has no such attachment.")

    async def add(self, ask_id: str, name: str, data: bytes) -> Attachment:
        ask = self._with_room(ask_id)
        folder = self._root / place_of(ask) / "attachments" / secrets.token_hex(8)
        try:
            attachment = await asyncio.to_thread(_store, folder, storable(name), data)
            self._table.insert(self._with_room(ask_id), attachment)  # again: it may have ended, or filled, meanwhile
        except (AskdError, OSError) as error:
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, OSError):
                raise StorageFailed(f"The attachment was not stored: {error.strerror}.") from error
            raise
        self._asks.typing(ask)
        return attachment

    def remove(self, ask_id: str, attachment_id: str) -> None:
        attachment = self.find(ask_id, attachment_id)
        next_status(self._asks.get(ask_id).status, Event.ANSWER)  # an answer that is given keeps its files
        self._table.delete(attachment)
        shutil.rmtree(Path(attachment.path).parent, ignore_errors=True)

    def _with_room(self, ask_id: str) -> Ask:
        ask = self._asks.get(ask_id)
        next_status(ask.status, Event.ANSWER)
        if not ask.takes_extras:
            raise Invalid("The tool that asked this has no way to return attachments.")
        if len(self._table.of(ask)) >= limits.ATTACHMENTS:
            raise TooLarge(f"An ask takes at most {limits.ATTACHMENTS} attachments.")
        return ask


def _file_name(name: str) -> str:
    """One that every system can store, and that is safe to paste into a shell."""
    safe = re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", name)[-1])[-60:].strip("._-") or "attachment"
    return f"_{safe}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)|scaled\.", safe) else safe


def _store(folder: Path, name: str, data: bytes) -> Attachment:
    path = folder / _file_name(name)
    files.write_private(str(path), data)
    media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
    plain = Attachment(
        id=folder.name,
        name=inert(name[-200:]) or path.name,
        kind="file",
        media_type=media_type,
        size=len(data),
        path=str(path),
    )
    try:
        image = images.scaled(data)
    except images.Unreadable as problem:
        return plain.model_copy(update={"note": f"Attached as a file, not as a picture: it {problem}."})
    if image:
        scaled_path = str(folder / f"scaled.{image.copy_type.removeprefix('image/')}")
        files.write_private(scaled_path, image.copy)
        facts = {"media_type": image.media_type, "scaled_path": scaled_path, "note": image.loss and f"It {image.loss}."}
        return plain.model_copy(update={"kind": "image", **facts})
    try:
        text = textfile.decode(data, name)
    except Invalid:
        return plain
    if "\0" in text or data.startswith(b"%PDF-"):
        return plain
    most = limits.ANSWER_CHARACTERS
    return plain.model_copy(
        update={"kind": "text", "media_type": "text/plain", "text": text[:most], "truncated": len(text) > most}
    )
