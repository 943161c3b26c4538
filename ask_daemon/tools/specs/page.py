"""The form that `ask`'s arguments describe: a page of blocks with one input."""

from typing import Literal

from pydantic import Field

from ask_daemon.model.blocks import Block, OptionCard
from ask_daemon.model.form import Form, Question
from ask_daemon.tools.arguments import Arguments
from ask_daemon.tools.specs.blocks import BlockSpec
from ask_daemon.tools.specs.inputs import InputSpec

MAX_BLOCKS = 2000


class DisplaySpec(Arguments):
    density: Literal["comfortable", "compact"] = "comfortable"
    allow_cancel: bool = True
    locale: str | None = None


class PageSpec(Arguments):
    title: str
    subtitle: str | None = None
    blocks: list[BlockSpec] = Field([], max_length=MAX_BLOCKS)
    input: InputSpec = Field(default_factory=lambda: InputSpec.model_validate({}))
    options: DisplaySpec = Field(default_factory=DisplaySpec)

    def form(self) -> Form:
        blocks, questions = [spec.block for spec in self.blocks], self.input.questions
        if self.input.type in ("single_choice", "multi_choice"):
            blocks, question = _cards_as_options(blocks, questions[0])
            questions = (question,)
        return Form(
            title=self.title,
            subtitle=self.subtitle,
            blocks=tuple(blocks),
            questions=questions,
            layout="page",
            density=self.options.density,
            allow_decline=self.options.allow_cancel,
            submit_label=self.input.submit_label,
            locale=self.options.locale,
        )


def _cards_as_options(blocks: list[Block], question: Question) -> tuple[list[Block], Question]:
    """A card whose id is an option's leaves the blocks, and becomes that option's look."""
    options = {option.id: option for option in question.options}
    kept = []
    for block in blocks:
        if isinstance(block, OptionCard) and block.id in options and options[block.id].title is None:
            look = block.model_dump(include={"title", "description", "meta"}, exclude_none=True)
            options[block.id] = options[block.id].model_copy(update=look)
        else:
            kept.append(block)
    return kept, question.model_copy(update={"options": tuple(options.values())})
