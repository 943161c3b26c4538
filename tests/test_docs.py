"""The docs say what the product does."""

import json
import re
import shlex
import sys

import pytest

from ask_daemon.cli.group import COMMANDS, askd
from ask_daemon.config.sources import Config
from ask_daemon.store.templates import TemplateFolder
from ask_daemon.tools.catalog import TOOLS
from ask_daemon.tools.specs.templates import form_of, spec_from
from scripts.docs import TABLES, with_table
from tests.support.sandbox import ROOT
from tests.support.screen import needs
from tests.support.waiting import PATIENCE

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
EVERYTHING = "\n".join(PAGES.values())
# A JSON example that names a tool after its language holds arguments for that tool.
EXAMPLES = re.findall(r"(?s)```json (\w+)\n(.*?)```", EVERYTHING)


@pytest.mark.parametrize("page", TABLES, ids=lambda page: page.stem)
def test_the_generated_table_is_current(page):
    assert with_table(page) == PAGES[page], "run: python -m scripts.docs"


def test_every_command_and_tool_is_documented():
    commands = [f"`askd {name}" for name in COMMANDS]
    assert [name for name in commands + [f"`{tool}`" for tool in TOOLS] if name not in EVERYTHING] == []


def test_every_page_is_linked_to():
    assert [path.name for path in PAGES if f"{path.name})" not in EVERYTHING] == []


def test_the_chinese_readme_has_the_same_commands_and_figures():
    def facts(text):
        scripts = "".join(re.findall(r"(?s)```sh\n(.*?)```", text))
        return re.sub(r" *#.*", "", scripts), re.findall(r"[\d.,]+ (?:ms|MB)", text)

    assert facts(PAGES[ROOT / "docs/README.zh.md"]) == facts(PAGES[ROOT / "README.md"])


def test_every_link_leads_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`!?\[.*?`", "", text)):
            page = (path.parent / target).resolve() if target else path
            assert page.exists(), f"{path.name}: {target}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", PAGES[page])
                assert anchor in [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings]


@pytest.mark.parametrize(("tool", "arguments"), EXAMPLES, ids=[tool for tool, _ in EXAMPLES])
def test_every_example_call_is_accepted(shared, tool, arguments):
    shim = shared.shim("--tools", "all", "--wait-budget", "0")
    assert not shim.reply(shim.begin(tool, json.loads(arguments)))["result"].get("isError")


@needs("bash", "curl")
def test_the_curl_example(shared):
    script = re.search(r"(?s)```sh\n(.*?)```", PAGES[ROOT / "docs/reference/http-api.md"])[1]
    shell = shared.spawn("bash", "-ec", script, env={"PATH": f"{shared.programs}:{shared.env['PATH']}"})
    assert json.loads(shell.communicate(timeout=PATIENCE)[0])["status"] == "open"


@pytest.mark.parametrize(("approved", "output"), [(True, "Deploying to ('eu',)"), (False, ""), (None, "")])
def test_the_python_example(shared, approved, output):
    script = re.search(r"(?s)```python\n(.*?)```", PAGES[ROOT / "docs/guides/scripts.md"])[1]
    python = shared.spawn(sys.executable, "-c", script)
    shared.answer(shared.waiting("Which region?"), selected=["eu"])
    ask_id = shared.waiting("Deploy now?")
    if approved is None:
        shared.owner("POST", f"/api/v1/asks/{ask_id}/decline")
    else:
        shared.answer(ask_id, approved=approved)
    assert (python.communicate(timeout=PATIENCE)[0].decode().strip(), python.returncode) == (output, 0)


def example(language, holding):
    return next(text for text in re.findall(rf"(?s)\n\n```{language}\n(.*?)```", EVERYTHING) if holding in text)


def test_every_command_line_parses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "commit.json").touch()
    scripts = "".join(re.findall(r"(?s)```sh\n(.*?)```", EVERYTHING))
    lines = re.findall(r"(?m)(?:^|\(|\| |exec askd )askd ([^#&|)\n]+)", scripts)
    assert len(lines) > 10
    for line in lines:
        name, *arguments = shlex.split(line)
        with askd.make_context("askd", [name]) as context:
            askd.get_command(context, name).make_context(name, arguments, context).close()


@pytest.mark.parametrize("text", re.findall(r"(?s)```jsonc\n(.*?)```", EVERYTHING), ids=lambda text: str(len(text)))
def test_every_config_example_loads(text, tmp_path):
    (tmp_path / "config.json").write_text(text, encoding="utf-8")
    config = Config(tmp_path / "config.json", {})
    assert not config.warnings
    assert config.current != Config(tmp_path / "none.json", {}).current


def test_the_form_example_is_the_one_that_is_published():
    assert example("", "Deploy approval\n").strip() == json.loads(dict(EXAMPLES)["create_form"])["source"]


def test_the_template_example(tmp_path):
    (tmp_path / "release.json").write_text(example("json", '"Release check"'))
    assert form_of(spec_from({"template": "release"}, TemplateFolder(tmp_path))).headline == "Tag it?"


@needs("bash")
def test_the_commit_example(shared):
    script = example("sh", "commit.json")
    (shared.project / "commit.json").write_text(re.search("# commit.json: (.*)", script)[1])
    path = f"{shared.programs}:{shared.env['PATH']}"
    shell = shared.spawn("bash", "-ec", f'git() {{ echo "$@"; }}\n{script}', env={"PATH": path})
    shared.answer(shared.waiting("Commit?"), approved=True, text="Mend the parser")
    assert shell.communicate(timeout=PATIENCE)[0] == b"commit -m Mend the parser\n"
