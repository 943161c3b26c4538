"""Where askd reads Markdown otherwise than CommonMark does, so that what agents and scripts write comes out whole."""

from markdown_it import MarkdownIt

from ask_daemon.render.syntax import literal, paragraphs, patches, tables


def extend(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "bare_diff", patches.bare_diff, {"alt": interrupts})
    parser.block.ruler.at("fence", patches.fence_around_hunks, {"alt": interrupts})
    parser.block.ruler.at("table", tables.lossless_table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.at("paragraph", paragraphs.paragraph_or_drawing)
    parser.core.ruler.after("block", "markers", paragraphs.markers)
    parser.inline.ruler.before("escape", "literal", literal.literal_marks)
