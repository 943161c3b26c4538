"""Listing, editing and previewing templates."""

import asyncio
import contextlib
import json
import re
from typing import Any

from aiohttp import web

from ask_daemon.config import jsonc
from ask_daemon.model.ask import Ask
from ask_daemon.model.base import Value, shorten
from ask_daemon.model.errors import Conflict, Invalid, NotFound
from ask_daemon.model.form import Form
from ask_daemon.model.parsing import validated
from ask_daemon.render.headlines import headline
from ask_daemon.render.i18n import translator
from ask_daemon.store.templates import Pictures
from ask_daemon.tools.pictures import with_stored_pictures
from ask_daemon.tools.specs.templates import checked_listing, form_of, spec_from, spec_of_form
from ask_daemon.web.admin.frames import for_frame
from ask_daemon.web.bodies import read_model
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()


class Fields(Value):
    """The editor's boxes. The spec is text, so that a mistake in it can be reported with its line."""

    id: str = ""
    title: str = ""
    description: str = ""
    spec: str = ""
    version: str = ""  # of the file when editing began; with none, whatever is there is replaced
    pictures_from: str = ""  # the id of an ask

    def parsed(self) -> tuple[str, str, dict[str, Any]]:
        """Title, description and spec. A file too broken to take apart is edited whole, in the spec's box."""
        inner = _fields_of_file(self.id, self.spec)
        title, description = self.title.strip() or inner.title, self.description.strip() or inner.description
        return title, description, dict(jsonc.load_object(inner.spec, "spec"))


class _WholeFile(Value, extra="ignore"):
    pictures: Pictures = {}  # noqa: RUF012


def _form(title: str, spec: dict[str, Any], pictures: dict[str, str]) -> Form:
    """As in a call, a spec with no questions and no title of its own takes the template's."""
    form = form_of({"title": title} | spec if title and "questions" not in spec else spec)
    return with_stored_pictures(form, pictures)


def _pictures(template_id: str, fields: Fields, daemon: Daemon) -> dict[str, str]:
    """They are too large for the editor, so it names only where they are."""
    if fields.pictures_from:
        return daemon.asks.get(fields.pictures_from).form.pictures
    with contextlib.suppress(Invalid, NotFound):
        return daemon.templates.get(template_id).pictures
    with contextlib.suppress(Invalid):  # a broken file, edited whole
        return validated(_WholeFile, jsonc.load_object(fields.spec, "spec")).pictures
    return {}


def _as_text(spec: object) -> str:
    return json.dumps(spec, ensure_ascii=False, indent=2)


def _fields_of_file(template_id: str, text: str) -> Fields:
    with contextlib.suppress(Invalid):
        document = jsonc.load_object(text, template_id)
        if isinstance(document.get("spec"), dict):
            title, description = (str(document.get(key) or "") for key in ("title", "description"))
            return Fields(id=template_id, title=title, description=description, spec=_as_text(document["spec"]))
    return Fields(id=template_id, spec=text)


def _fields_of_ask(ask: Ask, daemon: Daemon) -> Fields:
    spec = None
    if ask.dialect in ("ask", "ask_user"):
        with contextlib.suppress(Invalid):  # it named a template that has since gone
            spec = spec_from(daemon.asks.arguments(ask.id), daemon.templates)
    suggested_id = "-".join(re.findall("[a-z0-9]+", ask.title.lower()))[:40].rstrip("-")
    return Fields(
        id=suggested_id,
        title=shorten(ask.title, 100),
        spec=_as_text(spec or spec_of_form(ask.form)),
        pictures_from=ask.id if ask.form.pictures else "",
    )


@routes.add("GET", "/ui/admin/templates", Role.OWNER)
async def template_list(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    templates, broken = checked_listing(daemon.templates)
    return await html_response("admin/templates.html", language_of(request, daemon), templates=templates, broken=broken)


@routes.add("GET", "/ui/admin/templates/{id}", Role.OWNER)
async def editor(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    template_id = request.match_info["id"]
    version = daemon.templates.version(template_id)  # first, so that an edit in between counts as newer
    fields = _fields_of_file(template_id, daemon.templates.text(template_id)).model_copy(update={"version": version})
    return await html_response("admin/editor.html", language_of(request, daemon), fields=fields, is_new=False)


@routes.add("GET", "/ui/admin/new-template", Role.OWNER)
async def blank_editor(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    """`?from=ID` starts from that ask."""
    t = translator(language_of(request, daemon))
    if ask_id := request.query.get("from"):
        fields = _fields_of_ask(daemon.asks.get(ask_id), daemon)
    else:
        fields = Fields(spec=_as_text({"title": t("admin.sample_title"), "input": {"type": "approve"}}))
    return await html_response("admin/editor.html", t.language, fields=fields, is_new=True)


@routes.add("POST", "/ui/admin/preview", Role.OWNER)
async def preview(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    fields = await read_model(request, Fields)
    title, _, spec = fields.parsed()
    form = _form(title, spec, _pictures(fields.id, fields, daemon))
    return web.json_response(await asyncio.to_thread(_preview, form, language_of(request, daemon, form.locale)))


def _preview(form: Form, language: str) -> dict[str, str]:
    from ask_daemon.render.archive import standalone_page  # slow to import

    return for_frame(standalone_page(form, language))


@routes.add("POST", "/ui/admin/templates", Role.OWNER)
async def create(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    fields = await read_model(request, Fields)
    template_id = fields.id.strip()
    templates, broken = daemon.templates.listing()
    if template_id in {each.id for each in templates} | {each.id for each in broken}:
        raise Conflict(translator(language_of(request, daemon))("admin.id_taken", id=template_id))
    return _save(template_id, fields, daemon)


@routes.add("PUT", "/ui/admin/templates/{id}", Role.OWNER)
async def replace(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    template_id, fields = request.match_info["id"], await read_model(request, Fields)
    if fields.version and fields.version != daemon.templates.version(template_id):
        raise Conflict(translator(language_of(request, daemon))("admin.template_changed"))
    return _save(template_id, fields, daemon)


def _save(template_id: str, fields: Fields, daemon: Daemon) -> web.Response:
    title, description, spec = fields.parsed()
    form = _form(title, spec, _pictures(template_id, fields, daemon))
    saved = daemon.templates.save(template_id, title or headline(form), description or None, spec, form.pictures)
    return web.json_response({"id": saved.id})


@routes.add("DELETE", "/ui/admin/templates/{id}", Role.OWNER)
async def delete(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.templates.delete(request.match_info["id"])
    return web.json_response({"deleted": 1})
