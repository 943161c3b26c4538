"""Templates as arguments. A spec may be written for `ask` or for `ask_user`, and both tools can use either."""

from collections.abc import Iterator, Mapping
from typing import Any

from ask_daemon.model.blocks import Markdown, Paragraph
from ask_daemon.model.errors import Invalid, NotFound
from ask_daemon.model.form import Form
from ask_daemon.model.parsing import InvalidField, validated
from ask_daemon.store.templates import Broken, Template, TemplateFolder
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.pictures import paths_in, with_stored_pictures
from ask_daemon.tools.specs.page import PageSpec
from ask_daemon.tools.specs.questions import QuestionsSpec

STARTERS: tuple[dict[str, Any], ...] = (
    {
        "id": "deploy-confirm",
        "title": "Confirm a deployment",
        "description": "Approve or reject; a rejection needs a note.",
        "spec": {"title": "Deploy now?", "input": {"type": "approve", "noteRequired": "on_reject"}},
    },
    {
        "id": "pick-region",
        "title": "Pick a region",
        "description": "One of three regions, or another.",
        "spec": {
            "title": "Which region?",
            "input": {
                "type": "single_choice",
                "options": [
                    {"id": "us-east", "label": "US East"},
                    {"id": "us-west", "label": "US West"},
                    {"id": "eu-central", "label": "EU Central"},
                ],
                "other": {"placeholder": "Another region"},
            },
        },
    },
    {
        "id": "review-signoff",
        "title": "Sign off a review",
        "description": "Tick at least one thing that has been checked.",
        "spec": {
            "title": "What have you checked?",
            "input": {
                "type": "multi_choice",
                "options": [
                    {"id": "tests", "label": "The tests pass"},
                    {"id": "secrets", "label": "No secrets are in the change"},
                    {"id": "docs", "label": "The docs are up to date"},
                ],
                "other": {"placeholder": "Something else"},
                "min": 1,
            },
        },
    },
)


class _Choice(Arguments):
    template: str | None = None


def _fields(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The top-level fields that describe a form, in either format, under their proper names."""
    sent = dict(arguments)
    try:
        questions = QuestionsSpec.reshape(QuestionsSpec.repaired(sent), sent)
        # Beside a lone question, "options" is that question's list, and no page's display options.
        page = PageSpec.repaired(
            {name: value for name, value in sent.items() if name != "options" or "question" not in sent}
        )
    except InvalidField as error:
        raise Invalid(f"{error.path}: {error}.") from None
    return {name: value for name, value in (page | questions).items() if value != [] or name == "blocks"}


def spec_from(arguments: Mapping[str, Any], folder: TemplateFolder) -> dict[str, Any]:
    """The template's spec, if one is named, with each top-level field of the call in place of the template's."""
    own = _fields(arguments)
    template_id = validated(_Choice, arguments).template
    if template_id is None:
        return own
    try:
        template = folder.get(template_id)
    except NotFound as error:
        raise Invalid(str(error)) from None
    except Invalid as error:
        raise Invalid(f"template: {error}") from None
    inherited = _fields(template.spec)
    if own.keys() & {"questions", "input"}:
        inherited = {name: value for name, value in inherited.items() if name not in ("questions", "input")}
    if "questions" not in inherited | own:
        inherited.setdefault("title", template.title)
    return inherited | own


def form_of(spec: Mapping[str, Any]) -> Form:
    """Where a call and its template are in different formats, what each gives to read is shown."""
    fields = _fields(spec)
    if "questions" not in fields:
        form = validated(PageSpec, fields).form()
        context = validated(QuestionsSpec, fields | {"questions": ["?"]}).form().blocks
        return form.model_copy(update={"blocks": (*context, *form.blocks)})
    form = validated(QuestionsSpec, fields).form()
    if not fields.keys() & {"subtitle", "blocks", "options"}:
        return form
    page = validated(PageSpec, fields | {"title": "?", "input": {}}).form()
    looks = page.model_dump(include={"subtitle", "density", "allow_decline", "locale"}, by_alias=False)
    return form.model_copy(update=looks | {"blocks": (*form.blocks, *page.blocks)})


def with_template_pictures(form: Form, arguments: Mapping[str, Any], folder: TemplateFolder) -> Form:
    """A path that the call itself names means the file in its own project, and not the template's copy."""
    template_id = validated(_Choice, arguments).template
    if template_id is None or not (stored := folder.get(template_id).pictures):
        return form
    own = paths_in(_strings(arguments))
    return with_stored_pictures(form, {path: data for path, data in stored.items() if path not in own})


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(inner)


def summary_of(folder: TemplateFolder) -> dict[str, Any]:
    """What `ask_templates` and its HTTP route return."""
    templates, broken = checked_listing(folder)
    listed = [template.model_dump(include={"id", "title", "description"}, exclude_none=True) for template in templates]
    return {"templates": listed} | ({"broken": [entry._asdict() for entry in broken]} if broken else {})


def checked_listing(folder: TemplateFolder) -> tuple[list[Template], list[Broken]]:
    templates, broken = folder.listing()
    usable = []
    for template in templates:
        try:
            # A template may leave its questions, or its title, to the call.
            form_of({"title": template.title} | _fields(template.spec))
            usable.append(template)
        except Invalid as error:
            broken.append(Broken(template.id, f"{template.id}.json: spec.{error}"))
    return usable, broken


def spec_of_form(form: Form) -> dict[str, Any]:
    """`ask_user` arguments for a form of plain questions."""
    texts = [
        b.markdown if isinstance(b, Markdown) else b.text for b in form.blocks if isinstance(b, Markdown | Paragraph)
    ]
    kept = {"id", "header", "kind", "required", "options", "minimum", "maximum", "integer"}
    questions = [
        {"question": form.wording(question), **question.model_dump(mode="json", include=kept, exclude_defaults=True)}
        for question in form.questions
    ]
    spec = {"title": form.title, "context": "\n\n".join(texts), "questions": questions}
    return {name: value for name, value in spec.items() if value}
