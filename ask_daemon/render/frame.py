"""The page in which an MCP Apps host draws an ask. It fetches nothing: the inbox's styles and scripts are inline."""

import functools
import json
import posixpath
import re

from markupsafe import Markup

from ask_daemon.render.i18n import LANGUAGES, translator
from ask_daemon.render.pages import render
from ask_daemon.render.webapp import WEBAPP, joined_styles

_SHEETS = (
    *("base", "shell", "ask", "form", "options", "prose", "diff", "extras"),
    *("settled", "blocks", "comments", "contents", "frame"),
)
_SCRIPTS = WEBAPP / "static" / "js"
_REPLACED = {name: f"frame/{name}" for name in ("lazy", "list", "router", "storage")}
_LEFT_OUT = ("extras/prompt",)  # no permission prompt has a frame

_JSDOC = re.compile(r"^ */\*\*.*?\*/", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async function|function|class|const) (\w+))", re.MULTILINE)
_LAZY_IMPORT = re.compile(r'importLazily\("(.+?)"\)')


@functools.cache
def frame_page(language_setting: str) -> str:
    """It has every language, since only the host knows its user's."""
    strings = {name: translator(name).section("page.", "frame.", "problem.required") for name in LANGUAGES}
    css, script = Markup(joined_styles(_SHEETS)), Markup(_linked("frame/main"))
    return render("frame.html", "en", setting=language_setting, strings=strings, css=css, script=script)


def _linked(entry: str) -> str:
    """One script for `entry` and its imports. Hosts allow no `data:` or `blob:` module, so each is a function."""
    modules: dict[str, str] = {}
    wanted = [entry]
    while wanted:
        if (name := wanted.pop()) not in modules and name not in _LEFT_OUT:
            modules[name], imported = _as_function(_REPLACED.get(name, name))
            wanted += imported
    table = ",\n".join(f"{json.dumps(name)}: {code}" for name, code in modules.items())
    return (
        f"const modules = {{{table}}}, loaded = {{}};\n"
        "const importModule = (name) => (loaded[name] ??= modules[name]());\n"
        f"await importModule({json.dumps(entry)});"
    )


def _as_function(name: str) -> tuple[str, list[str]]:
    """The module's code, and the names of the modules that it needs."""
    source = _JSDOC.sub("", (_SCRIPTS / f"{name}.js").read_text("utf-8"))
    imported, exported = _LAZY_IMPORT.findall(source), _EXPORT.findall(source)

    def link(statement: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), statement[2]))
        imported.append(next((original for original, own in _REPLACED.items() if own == target), target))
        return f"const {statement[1].replace(' as ', ': ')} = await importModule({json.dumps(imported[-1])});"

    code = _EXPORT.sub("", _IMPORT.sub(link, source))
    if unknown := re.search(r"^(import|export)\b.*|</script|<!--", code, re.MULTILINE | re.IGNORECASE):
        raise ValueError(f"{name}.js cannot go in a frame, because of: {unknown[0]}")
    return f"async () => {{{code}return {{{', '.join(exported)}}};}}", imported
