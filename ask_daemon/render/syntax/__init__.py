"""Where askd reads Markdown otherwise than CommonMark does, so that what agents and scripts write comes out whole."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import hr, list_block

from ask_daemon.render.syntax import (
    code_blocks,
    folds,
    formulas,
    glued_fences,
    lines,
    links,
    lists,
    literal,
    paragraphs,
    patches,
    scripts,
    tables,
)


def extend(parser: MarkdownIt) -> None:
    core, block, inline = parser.core.ruler, parser.block.ruler, parser.inline.ruler
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.options["inline_definitions"] = parser.options["store_labels"] = True
    parser.helpers = links.HELPERS

    core.at("normalize", lines.normalize)
    core.after("normalize", "unglue", glued_fences.unglue)
    core.after("block", "markers", paragraphs.markers)
    core.after("block", "list_markers", lists.markers)
    core.after("block", "nest_bullets", lists.nest_bullets)
    core.before("inline", "folds", folds.pair_up)
    core.after("inline", "definitions", links.unused_definitions)

    block.before("table", "front_matter", code_blocks.front_matter)
    block.before("table", "bare_diff", patches.bare_diff, {"alt": interrupts})
    block.before("table", "delimited", code_blocks.delimited, {"alt": interrupts})
    block.before("table", "fold_tag", folds.fold_tag, {"alt": interrupts})
    block.before("table", "formula", formulas.block_formula, {"alt": interrupts})
    block.at("table", tables.lossless_table, {"alt": ["paragraph", "reference"]})
    block.at("fence", code_blocks.whole_fence, {"alt": interrupts})
    block.at("blockquote", paragraphs.quotation, {"alt": interrupts})
    block.at("hr", paragraphs.unless_schedule(hr), {"alt": interrupts})
    block.at("list", paragraphs.unless_schedule(list_block), {"alt": ["paragraph", "reference", "blockquote"]})
    block.at("reference", links.definition)
    block.before("lheading", "ruled_columns", paragraphs.ruled_columns)
    block.at("paragraph", paragraphs.paragraph_or_drawing)

    inline.before("escape", "formula", formulas.inline_formula)
    inline.before("escape", "literal", literal.literal_marks)
    inline.before("escape", "bare_address", links.bare_address)
    inline.at("newline", lines.indented_line)
    inline.at("backticks", literal.code_span)
    inline.before("strikethrough", "cjk_emphasis", scripts.cjk_emphasis)
    inline.at("link", links.link_or_path)
    inline.at("image", links.titled_image)
