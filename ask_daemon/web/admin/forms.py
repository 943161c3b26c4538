"""Published forms, their responses and their invitations."""

import asyncio
import csv
import io
import json

from aiohttp import web

from ask_daemon.model.answers import describe
from ask_daemon.model.base import Value, iso_time
from ask_daemon.model.published import Published, Submission
from ask_daemon.web.bodies import query_number, read_model
from ask_daemon.web.inbox.export import inert_cell
from ask_daemon.web.inbox.fragments import html_response, language_of
from ask_daemon.web.routes import Role, Routes
from ask_daemon.web.state import Daemon

routes = Routes()

PAGE, BATCH = 50, 200
PATH = "/ui/admin/forms/{slug}"


def _form(request: web.Request, daemon: Daemon) -> Published:
    return daemon.forms.library.get(request.match_info["slug"])


@routes.add("GET", "/ui/admin/forms", Role.OWNER)
async def all_forms(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    forms = daemon.forms
    offering = set(forms.invitations.offering_links())
    rows = [
        {
            "form": form,
            "count": forms.responses.count(form.slug),
            "has_problems": bool(daemon.forms.dispatch.problems(form)),
            "has_links": form.slug in offering,
        }
        for form in forms.library.newest_first()
    ]
    return await html_response("admin/forms.html", language_of(request, daemon), rows=rows)


@routes.add("GET", PATH, Role.OWNER)
async def one_form(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    form, forms = _form(request, daemon), daemon.forms
    found = forms.responses.before(form.slug, int(query_number(request, "before", form.last_number + 1)), PAGE + 1)
    return await html_response(
        "admin/form.html",
        language_of(request, daemon),
        form=form,
        url=forms.library.url(form.slug),
        count=forms.responses.count(form.slug),
        submissions=found[:PAGE],
        has_more=len(found) > PAGE,
        invitations=[(one, forms.invitations.link(one)) for one in forms.invitations.of(form.slug)],
        offers_links=form.slug in forms.invitations.offering_links(),
        no_mail=daemon.config.current.why_no_mail,
        problems=forms.dispatch.problems(form),
    )


class _Closing(Value):
    closed: bool


@routes.add("PATCH", PATH, Role.OWNER)
async def close_or_reopen(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    body = await read_model(request, _Closing)
    daemon.forms.library.set_closed(request.match_info["slug"], body.closed)
    return web.json_response(body.model_dump())


@routes.add("POST", PATH + "/dismiss", Role.OWNER)
async def dismiss_links(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.forms.invitations.dismiss_links(_form(request, daemon))
    return web.json_response({"dismissed": True})


@routes.add("DELETE", PATH, Role.OWNER)
async def delete_form(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.forms.library.delete(request.match_info["slug"])
    return web.json_response({"ok": True})


@routes.add("DELETE", PATH + "/responses/{id}", Role.OWNER)
async def delete_response(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    daemon.forms.responses.delete(_form(request, daemon).slug, request.match_info["id"])
    return web.json_response({"ok": True})


@routes.add("GET", PATH + "/export.{format:json|csv}", Role.OWNER)
async def export(request: web.Request, daemon: Daemon) -> web.StreamResponse:
    form, found = _form(request, daemon), list[Submission]()
    while batch := daemon.forms.responses.after(form.slug, found[-1].number if found else 0, BATCH):
        found += batch
        await asyncio.sleep(0)
    if request.match_info["format"] == "csv":
        return web.Response(text=await asyncio.to_thread(_as_csv, form, found), content_type="text/csv")
    return web.Response(text=await asyncio.to_thread(_as_json, form, found), content_type="application/json")


def _as_json(form: Published, found: list[Submission]) -> str:
    """Without the source, whose webhook URLs should not travel with the data."""
    forms = {submission.version: submission.form for submission in found} | {form.version: form.document.form}
    versions = {version: shown.model_dump(mode="json", exclude_none=True) for version, shown in forms.items()}
    head = {"slug": form.slug, "title": form.title, "private": form.private, "versions": versions}
    return json.dumps({**head, "responses": [submission.entry() for submission in found]}, ensure_ascii=False, indent=1)


def _as_csv(form: Published, found: list[Submission]) -> str:
    """One row for each response, and one column for each id that any version had."""
    rows = [_cells(submission) for submission in found]
    columns = ["id", "version", "submittedAt", "unauthenticated", "status", "statusMessage"]
    columns += [f"data.{question.id}" for question in form.document.form.questions]
    columns = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([columns, *([inert_cell(row.get(name)) for name in columns] for row in rows)])
    return "\ufeff" + text.getvalue()  # Excel needs the mark to read UTF-8


def _cells(submission: Submission) -> dict[str, str | None]:
    return {
        "id": submission.id,
        "version": str(submission.version),
        "submittedAt": iso_time(submission.submitted_at) if submission.submitted_at else None,
        "unauthenticated": json.dumps(submission.is_public),
        "status": submission.status,
        "statusMessage": submission.message,
        **{f"data.{answer.id}": describe(question, answer) for question, answer in submission.answered},
        **{f"notes.{answer.id}": answer.note for answer in submission.answers if answer.note},
        **{f"context.{name}": value for name, value in submission.context.items()},
    }
