"""Pictures that an agent names by path. They are read once, when it asks, and kept in the form."""

import base64
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from ask_daemon.model import limits
from ask_daemon.model.base import shorten
from ask_daemon.model.blocks import Markdown
from ask_daemon.model.errors import Invalid
from ask_daemon.model.form import Form
from ask_daemon.render import images


def texts_with_pictures(form: Form) -> list[str]:
    texts = [block.markdown for block in form.blocks if isinstance(block, Markdown)]
    texts += [question.text for question in form.questions]
    texts += [option.preview or "" for question in form.questions for option in question.options]
    return [text for text in texts if "![" in text]


def paths_in(texts: Iterable[str]) -> list[str]:
    from ask_daemon.render.markdown import picture_paths

    return list(dict.fromkeys(path for text in texts if "![" in text for path in picture_paths(text)))


def with_stored_pictures(form: Form, stored: Mapping[str, str]) -> Form:
    """With those of `stored` that it shows."""
    shown = paths_in(texts_with_pictures(form)) if stored else []
    return form.model_copy(update={"pictures": {path: stored[path] for path in shown if path in stored}})


def with_pictures(form: Form, project: str | None) -> Form:
    """`project` is the folder that may be read; None for a caller that is not on this machine. Slow."""
    sources = paths_in(texts_with_pictures(form))
    if project is None:  # the page names what it lacks, but nobody can choose between previews that are not there
        needed = paths_in(option.preview or "" for question in form.questions for option in question.options)
        sources = [source for source in sources if source in needed or source in form.pictures]
    pictures = {}
    for source in sources:
        if picture := form.pictures.get(source) or _data_uri(unquote(source), project):
            pictures[source] = picture
        if len(pictures) > limits.ATTACHMENTS:
            raise Invalid(f"context: it may show at most {limits.ATTACHMENTS} pictures by path.")
    return form.model_copy(update={"pictures": pictures})


def _data_uri(source: str, project: str | None) -> str | None:
    """None if there is no such file. A plan may name one that it has yet to make, and the page says so."""

    def refusal(cause: str) -> Invalid:
        return Invalid(f'context: the picture "{shorten(source, 120)}" {cause}.')

    if project is None:
        raise refusal("cannot be read from here; send it inline, as ![…](data:image/png;base64,…)")
    try:
        root = Path(project).resolve()
        # Before the disk is touched: on Windows, merely resolving \\host\share contacts that host.
        if source.replace("\\", "/").startswith("//"):
            raise ValueError
        path = (root / source).resolve()
        # Desktop clients start in the home folder or at the root, and neither is a project.
        if not path.is_relative_to(root) or root == Path(root.anchor) or Path.home().resolve().is_relative_to(root):
            raise ValueError
        if not path.is_file():
            return None
        if os.path.getsize(path) > limits.ATTACHMENT_BYTES:
            raise refusal("is larger than 10 MiB, which is the limit")
        data = path.read_bytes()
    except (ValueError, RuntimeError):
        raise refusal("is outside the project, and only what is inside can be shown") from None
    except OSError as error:
        raise refusal(f"cannot be read ({error.strerror})") from None

    # In an <img>, an SVG can neither run a script nor fetch anything.
    if path.suffix.lower() == ".svg" and len(data) <= images.MAX_BYTES and re.search(rb"<svg[\s>]", data):
        media_type = "image/svg+xml"
    else:
        try:
            image = images.scaled(data, for_page=True)
        except images.Unreadable as problem:
            raise refusal(str(problem)) from None
        if not image:
            raise refusal("is not a PNG, JPEG, GIF, WebP, HEIC, AVIF, TIFF or BMP image, or an SVG under 700 KB")
        data, media_type = image.copy, image.copy_type
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
