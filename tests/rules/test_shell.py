import pytest

from ask_daemon.integrations import load
from ask_daemon.model.action import Action, Checkout
from ask_daemon.model.rules import offers
from ask_daemon.model.rules.need import NoRule
from ask_daemon.model.rules.reading import needs_of
from tests.rules.calls import covers, needs, offered, typed

RULES = ("npm test *", "tail *", "git status *", "git diff *", "rm -rf build", "rm -f *.log", "./check *", "printf *")
COVERED = [
    *("npm test", "npm test -- --watch=false", 'npm  test "cart total"', "npm test -- 'a; b'", "'npm' t\\est"),
    *(
        "npm test 2>&1",
        "npm test >/dev/null",
        "npm test > /dev/null 2>&1",
        "npm test &>/dev/null",
        "npm test </dev/null",
    ),
    *(
        "npm test 2>&1 | tail -n 20",
        "npm test || git status; git diff HEAD~1 @{u}..HEAD",
        "npm test &&\n  git status\n",
    ),
    *("# run the tests\nnpm test", "npm test # $(id)", "npm test \\\n  --silent", 'npm test "a\nb" "end$" "\\$x"'),
    *("npm test src/*.js", "npm test 장바구니", "rm -rf 'build'", "rm -f *.log", "./check all", "printf '%s\\n' x"),
    *(
        "cd packages/api && npm test",
        "cd api; npm test",
        "cd packages && cd .. && rm -rf build",
        "git diff -- --output",
    ),
    "cd packages && npm test 2>&1 | tail && cd api && npm test",
    *('npm test "a$|b$"', 'npm test "(a$)" "s/ *$//"', 'npm test "a$\\|b" "5$ each"', "npm test === x ==="),
]
ASKED = [
    *("npm testing", "npm install", "./npm test", "npm", "git stash", "git -c core.pager=x status", "", "# nothing"),
    *("npm test && rm -rf src", "npm test; curl example.org", "npm test | sh", "npm test\nrm -rf src", "cd packages"),
    *(
        "npm test $(cat list)",
        "npm test `id`",
        "npm test $HOME",
        'npm test "${x}"',
        'npm test "`id`"',
        "npm test <(id)",
    ),
    *(
        "npm test $((1))",
        "npm test $[1]",
        "npm test $'a'",
        'npm test $"a"',
        "npm test ~",
        "npm test a=~/x",
        "npm test =id",
    ),
    *('npm test "$|$x"', 'npm test "a$ $(id)"', 'npm test "$\\\n(id)"', 'npm test "$=x"', "npm test ==id"),
    *("npm test {a,b}", "npm test {Z..a}", "npm t?st", "np* test", "npm test 'unclosed", "npm test &&", "npm test \\"),
    *(
        "npm test > ~/.bashrc",
        "npm test >x",
        "npm test <x",
        "npm test >&x",
        "npm test >/dev/null/../../x",
        "npm test &",
    ),
    *("npm test <<E\nx\nE", "npm test <<< x", "npm test {PATH}>/dev/null", "rm -rf build >/dev/null src"),
    *("X=1 npm test", "X=1; npm test", "export X=1; npm test", "(npm test)", "{ npm test; }", "! npm test"),
    *("npm() { id; }; npm test", "if npm test; then npm test; fi", "time npm test", "printf -v PATH x; npm test"),
    # tree-sitter reads these otherwise than bash does.
    *("npm test\\\ning", "npm test\n\\\nid", "npm test\n\\id", "npm test\rid", "npm test\\\n#x; id", "npm\u00a0test"),
    *("npm test 'a\\' '; id; \\'", "npm test \u202e", "npm test \0"),
    *("rm -rf build src", "rm -rf build/..", "rm -f '*.log'", "cd packages/api && rm -rf build", "cd api && ./check"),
    *("cd .. && npm test", "cd /etc; npm test", "cd out && npm test", "cd out/.. && npm test", "cd api/.. && npm test"),
    *("cd && npm test", "cd - && npm test", "cd -P api && npm test", "cd pack* && npm test", "cd new && npm test"),
    *("cd packages | npm test", "cd packages || cd ..; npm test", "npm test || cd packages; cd ..; npm test"),
    *("npm test && cd packages; cd ..; npm test", "pushd /etc; npm test"),
    *(
        "git diff --output=x",
        "git diff --outp x",
        'git diff --out"put"=x*',
        "git diff -S -- --output=x",
        "npm test -prefix ..",
        "npm test --script-shell=./x",
        "npm test --prefix ../other",
    ),
]


def test_what_shell_rules_cover(shop):
    rules = typed(shop, *RULES)
    assert [command for command in COVERED if not covers(rules, shop, command)] == []
    assert [command for command in ASKED if covers(rules, shop, command)] == []


def test_where_a_command_runs(shop, home, monkeypatch):
    rules = typed(shop, *RULES)
    assert covers(rules, shop, "npm test", cwd=shop / "api")
    assert covers(rules, shop, f"cd {shop} && rm -rf build", cwd=shop / "packages")
    assert not covers(rules, shop, "rm -rf build", cwd=shop / "packages")
    assert not covers(rules, shop, {"command": "rm -rf build", "workdir": "packages"})
    for outside in (home, shop / "out", shop / "deleted", "packages"):
        assert not covers(rules, shop, "npm test", cwd=outside)
    assert not covers(rules, shop, {"command": "npm test", "workdir": str(home)})
    assert not covers(rules, shop, {"command": "npm test", "env": {"PATH": "."}})
    monkeypatch.setenv("CDPATH", str(home))
    assert not covers(rules, shop, "cd packages && npm test")
    assert covers(rules, shop, "cd ./packages && npm test")


@pytest.mark.parametrize("flag", [{"dangerouslyDisableSandbox": True}, {"sandbox_permissions": "require_escalated"}])
def test_leaving_the_sandbox_needs_a_rule_made_from_such_a_call(shop, flag):
    leaving = {"command": "npm test", **flag}
    assert not covers(offered(shop, "npm test"), shop, leaving)
    (rule,) = offered(shop, leaving)
    assert "leaves_sandbox" in rule.risks
    assert covers([rule], shop, leaving) and covers([rule], shop, "npm test")


def test_codex_gives_a_description_when_it_asks_to_leave_the_sandbox():
    def leaves(client, **more):
        event = {"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "ls", **more}}
        return load(client).hooks.read(event).subject.leaves_sandbox

    assert leaves("codex", description="May I use the network?")
    assert not leaves("codex") and not leaves("claude-code", description="List the files")


OFFERS = {
    "npm test -- cart": ["npm test *"],
    "npm run lint -- --fix": ["npm run lint *"],
    "pytest -x tests/test_cart.py": ["pytest *"],
    ".venv/bin/python3.12 -m pytest -q": [".venv/bin/python3.12 -m pytest *"],
    "uv run pytest -q": ["uv run pytest *"],
    "cargo build --release 2>&1 | tail -5": ["cargo build *", "tail *"],
    "git status && rm -rf tmp": ["git status *", "rm -rf tmp"],
    "git add -A; git add .": ["git add *"],
    'cd api && rm "my file"': ["rm 'my file'"],
    "ls *": ["ls *"],
    "uv run python -m pytest -q": ["uv run python -m pytest *"],
    "git -C api --no-pager diff --stat": ["git -C api --no-pager diff *"],
    "pnpm --filter api run build --watch": ["pnpm --filter api run build *"],
    "git grep -n x; bun run lint x": ["git grep *", "bun run lint *"],
}
WHOLE = """sh x.sh, python x.py, python -c pass, python -m http.server, sudo ls, env ls, xargs ls, find . -name x, rm x,
    curl example.org, git push origin, git, npm, npm run, npm install x, npx cowsay, npx ls, uv run x.py, make test,
    sed -i p x, sort x, tee x, git -C . push, git stash, git branch, git diff --output=x, unheard-of x,
    npm run env -- ls, yarn run rimraf x, deno test x, node --test x, timeout 60 sh x, timeout 60 npm test,
    git -C status push, git -C, git -c a=b status, pnpm --filter test exec x, timeout 9 npx ls, bun run x.ts"""


def test_what_is_offered(shop):
    expected = OFFERS | {command.strip(): [command.strip()] for command in WHOLE.split(",")}
    assert {command: [rule.pattern for rule in offered(shop, command)] for command in expected} == expected
    for command in expected:
        rules = offered(shop, command)
        assert covers(rules, shop, command)
        assert offers.typed("\n".join(rule.pattern for rule in rules), needs(shop, command)) == rules


@pytest.mark.parametrize("command", ["rm -rf *", "npm test; cd api; rm -rf build", "eval x", "time cd ..", "echo $x"])
def test_nothing_is_offered_that_would_reach_further_than_it_reads(shop, command):
    with pytest.raises(NoRule):
        offered(shop, command)


def test_a_glob_that_ends_with_a_space_and_a_star_makes_a_whole_command_rule(shop):
    command = "rm -rf Screenshot\\ *"
    (rule,) = offered(shop, command)
    assert (rule.kind, rule.pattern, rule.folder) == ("command", "rm -rf Screenshot' '*", ".")
    assert covers([rule], shop, command) and not covers([rule], shop, f"cd api && {command}")


@pytest.mark.parametrize(
    ("command", "plain", "unsafe"),
    [
        ("pytest", "-xq -k 'a or b' --log-cli-level=INFO --co", ["-qo addopts=-px", "--junitxml=../x", "@more.txt"]),
        ("npm test", "-- --prefix -C", ["---script-shell=./x", "-sC ..", "-- --import=data:text/javascript,1"]),
        ("npx vite build", "--mode test", ["--outDir ..", "--out-dir=..", "--emptyOutDir"]),
        ("npx eslint", "--fix src", ["-o ../x ."]),
        ("dotnet build", "-c Release --no-restore", ["-p:PreBuildEvent=x", "/P:PreBuildEvent=x", "--property:A=x"]),
        ("go test", "-count=1 -cover -short ./...", ["-o x", "--exec=x"]),
        ("uv run python -m pytest", "-q", ["--basetemp=.."]),
        ("git --no-pager grep", "-no x", ["-nOx y", "--open-files=x y"]),
        ("cargo clippy", "-- -D warnings", ["-- -C linker=x"]),
        ("rg x", "-g'*.py' --glob=*.md --pretty '[a-z]*' *.py */", ["--pr[e]=x", "-?pre=x", "*", "*h"]),
    ],
)
def test_an_unsafe_option_is_asked_however_it_is_spelled(shop, command, plain, unsafe):
    rules = offered(shop, command)
    assert covers(rules, shop, f"{command} {plain}")
    assert [more for more in unsafe if covers(rules, shop, f"{command} {more}")] == []


def test_a_relative_path_in_a_prefix_keeps_it_to_its_folder(shop):
    commands = ("git -C .. status", "./pytest", "uv run bin/pytest", f"git -C {shop} status", "ls")
    assert [rule.folder for command in commands for rule in offered(shop, command)] == [".", ".", ".", None, None]


def test_a_typed_pattern_says_what_it_lets_through(shop):
    expected = {
        **dict.fromkeys(("/usr/bin/python3 *", "sudo ls *", "git *", "npm run *", "rg --pre x *"), ("runs_anything",)),
        **dict.fromkeys(("rm *", "git push origin *"), ("destroys",)),
        "curl *": ("network",),
        "deploy *": ("unknown",),
        "cat *": ("reads_files",),
        **dict.fromkeys(("ruff format *", "uv run ruff check *", "python -m black *"), ("rewrites_files",)),
        "git status *": (),
        "rm x": (),
    }
    assert {rule.pattern: rule.risks for rule in typed(shop, *expected)} == expected


@pytest.mark.parametrize("pattern", ["*", " ", "npm test*", "npm * test", "npm install *", "npm test $X", "cd api"])
def test_a_typed_pattern_must_cover_its_call(shop, pattern):
    with pytest.raises(NoRule):
        offers.typed(pattern, needs(shop, "npm test"))


def test_powershell_gets_whole_commands_only():
    paths = {"C:\\shop/": "C:\\shop", "C:\\shop\\api/": "C:\\shop\\api"}
    checkout = Checkout(repository="C:\\shop", root="C:\\shop", real_paths=paths)

    def needs_for(command, cwd="C:\\shop", tool="PowerShell"):
        return needs_of(Action(tool=tool, input={"command": command}, cwd=cwd), checkout)

    (rule,) = offers.offered(needs_for("npm test"))
    assert (rule.kind, rule.pattern, rule.folder) == ("command", "npm test", ".")
    assert rule.covers(*needs_for("npm test\r\n"))
    others = (needs_for("npm test x"), needs_for("npm test", "C:\\shop\\api"), needs_for("npm test", tool="cmd"))
    assert not any(rule.covers(*other) for other in others)
    with pytest.raises(NoRule):
        offers.typed("npm *", needs_for("npm test"))
