"""What askd knows of programs. Only those that it knows to be fit are offered with any arguments."""

import re
from collections.abc import Sequence
from typing import Literal

# What a rule lets through that its pattern does not show.
Risk = Literal[
    "runs_anything",
    "destroys",
    "network",
    "unknown",
    "runs_project_code",
    "reads_files",
    "creates_files",
    "rewrites_files",
    "leaves_sandbox",
]


def _commands(text: str) -> frozenset[tuple[str, ...]]:
    """From a list in which "git add|diff" stands for two."""
    entries = (entry.split() for entry in text.split(","))
    return frozenset((*words[:-1], last) for words in entries for last in words[-1].split("|"))


_SCRIPT = "SCRIPT"  # stands for a name from the project's own manifest
# make and the like are left out, since a further argument is a further target; and so are `yarn run`, which runs any
# installed program, and `deno test`, which runs any address.
_OFFERED: dict[Risk | None, frozenset[tuple[str, ...]]] = {
    "runs_project_code": _commands(
        """npm test|t, npm run SCRIPT, pnpm test|build|lint|typecheck, pnpm run SCRIPT, yarn test|build|lint|typecheck,
        bun test, bun run test|build|lint|typecheck, deno check|lint, jest|vitest|mocha|tsc|eslint,
        playwright test, vite build, next build|lint, biome check|lint|ci, prettier --check,
        pytest|unittest|mypy|pyright|pylint|flake8,
        cargo build|check|test|bench|clippy|doc|fmt, cargo nextest run, go build|test|vet, golangci-lint run,
        dotnet build|test, swift build|test, mix test|compile, rspec|rubocop|phpunit, rails test, flutter test|analyze,
        dart test|analyze, git commit"""
    ),
    "reads_files": _commands(
        """cat|head|tail|wc|grep|egrep|rg|diff|cmp|cut|nl|jq|stat|du|ls|shellcheck|sha256sum,
        git diff|blame|grep"""
    ),
    "rewrites_files": _commands("ruff check|format, black|isort"),
    "creates_files": _commands("mkdir|touch"),
    None: _commands(
        """echo|pwd|true|false|sleep|which|whoami|uname|df|tr|basename|dirname|realpath,
        git status|log|show|add|ls-files|rev-parse|rev-list|ls-tree|describe|shortlog|merge-base, git stash list,
        git worktree list, npm ls|outdated, pip list|show|freeze, cargo tree, docker ps|images, docker compose ps,
        gh pr view|list|diff|checks|status, gh issue view|list, gh run view|list"""
    ),
}
# These run the command that follows, so they are as fit as it is, if it is one of the project's tools.
_LAUNCHERS = _commands(
    "python -m, python3 -m, uv run, poetry run, pdm run, pipenv run, npx, bunx, pnpm exec, bundle exec"
)
# Options before a subcommand that leave its meaning as it is, with how many values each takes.
_LEADING_OPTIONS = {"git": {"--no-pager": 0, "-C": 1}, "pnpm": {"-r": 0, "--recursive": 0, "--filter": 1, "-F": 1}}
_RISKY: dict[Risk, frozenset[tuple[str, ...]]] = {
    "runs_anything": _commands(
        """sh|bash|zsh|dash|ksh|fish|pwsh|powershell|cmd|source|.|exec|command|builtin|time|sudo|doas|su|env|xargs,
        find|fd|nohup|nice|timeout|watch|setsid|stdbuf|strace|parallel|flock|chroot|script|tmux|screen|ssh|gdb|open,
        python|python3|node|deno|bun|ruby|perl|php|lua|java|Rscript|osascript|awk|gawk|sed|vi|vim|less|man|tar|zip,
        sqlite3|psql|mysql|make|just|rake|gradle|gradlew|mvn|cmake|gcc|clang|git|gh|npm|npx|pnpm|yarn|bunx|pip|pip3,
        pipx|uv|uvx|poetry|cargo|go|dotnet|bundle|gem|brew|apt|apt-get|docker|podman|kubectl|rsync|crontab"""
    ),
    "destroys": _commands(
        """rm|rmdir|unlink|shred|mv|cp|ln|dd|tee|truncate|chmod|chown|kill|pkill|killall|dropdb|terraform|aws|gcloud|az,
        git push|reset|clean|checkout|restore|switch|branch|stash|rm|tag, docker rm|rmi, kubectl delete|apply"""
    ),
    "network": _commands("curl|wget|nc|scp|sftp|http"),
}
# Options that make a fit program run another, work on another project, or overwrite a file. " *" leaves them out.
# "@" stands for a file of further arguments.
_UNSAFE_OPTIONS = {
    "git": "--output --ext-diff --upload-pack --receive-pack --exec --open-files-in-pager",
    "git grep": "-O",
    "cargo clippy": "-C --codegen",
    "rg": "--pre --hostname-bin",
    "npm": "--script-shell --node-options --prefix -C --userconfig --globalconfig",
    "pnpm": "--script-shell --node-options --config. --dir -C",
    "yarn": "--cwd",
    "cargo": "--config --manifest-path -Z",
    "go": "-exec -toolexec -vettool -ldflags -gccgoflags -overlay -o -C -modfile -outputdir",
    "dotnet": "-p -property /p /property -e -environment -o -output @",
    "pytest": "--basetemp --override-ini -o --tx --junit-xml --log-file --debug @",
    "pip": "--python --log",
    "mypy": "--python-executable --junit-xml @",
    "pylint": "--init-hook --output",
    "flake8": "--output-file",
    "ruff": "--output-file -o @",
    "eslint": "--output-file -o",
    "jest": "--output-file",
    "vitest": "--output-file --output-file.",
    "vite": "--out-dir --empty-out-dir",
    "tsc": "--out-file @",
    "rspec": "--out -o",
    "rubocop": "--out -o",
}
_WHOLE_OPTIONS = ("go", "dotnet")  # their options are words after one dash or two, so none is cut short or bundled
# It can match a file named --pre=sh, and rg would then run every file that it searches.
_OPEN_GLOB = re.compile(r"[*?\[](?!.*/|\.\w+$)")
# Node runs such an address wherever it takes a module, and a script passes it on.
_INLINE_CODE = re.compile(r"(?i)data:\s*\w+/javascript")
# They change what later commands run, or where, or they are bash's own syntax.
_CHANGES_THE_SHELL = frozenset(
    """alias autoload bind case chdir compgen complete coproc declare disable do done elif else emulate enable esac eval
    export fc fi float for foreach function getopts hash history if integer jobs let local mapfile nocorrect noglob popd
    print pushd read readarray readonly repeat select set setopt shopt then trap typeset umask unalias unset unsetopt
    until wait while zmodload - { } ]]""".split()  # noqa: SIM905
)
_RUNS_A_BUILTIN = ("time", "command", "builtin")
_NAMES_A_VARIABLE = re.compile(r"^-\w*v|%[^a-zA-Z%]*[hjlLtz]*n|[\[*?]")


def changes_the_shell(words: Sequence[str]) -> bool:
    """`words` are spelled as `shell.Word.text`, here and below."""
    program = words[0].strip("'")
    if program in _RUNS_A_BUILTIN:
        return any(word in ("cd", "printf", "test") or word in _CHANGES_THE_SHELL or "=" in word for word in words[1:])
    if program in ("printf", "test", "["):  # they can assign a variable, and run a substitution in its subscript
        return any(_NAMES_A_VARIABLE.search(word.strip("'\"")) for word in words[1:])
    return program in _CHANGES_THE_SHELL or "=" in program


def offered_length(words: Sequence[str]) -> int | None:
    """How many leading words to offer with " *"; None if only the whole command is safe to."""
    found = _offered(words)
    return found[0] if found else None


def depends_on_folder(prefix: Sequence[str]) -> bool:
    """Whether these words name another program or repository elsewhere, as ./test does."""
    start = _launcher_length(prefix)
    paths = [word for word in prefix[: start + 1] if "/" in word]
    if _program(prefix[start]) == "git":
        paths += [prefix[index + 1] for index in range(start, len(prefix) - 1) if prefix[index] == "-C"]
    return any(not path.lstrip("'\"").startswith("/") for path in paths)


def shortest_prefix(words: Sequence[str]) -> int:
    """How many leading words a rule must spell out to cover this command: up to its last unsafe option."""
    start = _launcher_length(words)
    named = _named(words[start:])
    program, length = named[0], 1
    options = _UNSAFE_OPTIONS.get(program, "").split()
    of_subcommand = _UNSAFE_OPTIONS.get(" ".join(named[:2]), "").split() if named[1:] else []
    for index, word in enumerate(words[start:], start + 1):
        if word == "--" and program in ("git", "npm", "cargo") and not words[index - 2].startswith("-"):
            options = []  # after an option, it may be that option's value
        given = re.sub(r"""['"\\]""", "", word)  # a glob keeps its quotes
        runs_code = _INLINE_CODE.search(given) or (program == "rg" and _OPEN_GLOB.match(word))
        if runs_code or any(_is_option(given, option, program) for option in options + of_subcommand):
            length = index
    return length


def risk_of(prefix: Sequence[str]) -> Risk | None:
    """Of letting any arguments follow these words."""
    if shortest_prefix(prefix) > 1:
        return "runs_anything"
    if found := _offered(prefix):
        return found[1]
    named = _named(prefix)
    risks = (risk for length in (2, 1) for risk, commands in _RISKY.items() if named[:length] in commands)
    return next(risks, "unknown")


def _is_option(given: str, option: str, program: str) -> bool:
    """In any spelling that some parser takes for it."""
    if option == "@":
        return given.startswith("@")
    if re.match(r"(?:-|--[\w-]*)[*?\[]", given):  # a glob, which a file's name can make into any option
        return True
    if program in _WHOLE_OPTIONS:
        return re.split("[=:]", given.lower())[0] in (option.lower(), f"-{option.lower()}")
    if not option.startswith("--"):
        return bool(re.match(rf"-\w*{option[1]}", given))  # alone, or bundled as in -qo
    if not re.match(r"--|-\w{3}", given):  # npm takes any number of dashes
        return False
    name, full = (re.sub("[-_]", "", text.partition("=")[0].lower()) for text in (given, option))
    return bool(name) and (full.startswith(name) or (full.endswith(".") and name.startswith(full)))


def _offered(words: Sequence[str]) -> tuple[int, Risk | None] | None:
    start = _launcher_length(words)
    named = _named(words[start:])
    candidates = [named[:3], named[:2], named[:1]]
    if len(named) > 2 and re.fullmatch(r"\w[\w:-]*", named[2]) and named[2] != "env":  # npm's own, which runs env
        candidates.append((*named[:2], _SCRIPT))
    for candidate in candidates:
        for risk, commands in _OFFERED.items():
            if candidate in commands and (not start or risk in ("runs_project_code", "rewrites_files")):
                return start + _options_length(words[start:]) + len(candidate), risk
    return None


def _launcher_length(words: Sequence[str]) -> int:
    """How many words come before the program that does the work, as in `uv run python -m pytest`."""
    start = 0
    while length := next((n for n in (1, 2) if words[start + n :] and _is_launcher(words[start : start + n])), 0):
        start += length
    return start


def _is_launcher(words: Sequence[str]) -> bool:
    return (_program(words[0]), *words[1:]) in _LAUNCHERS


def _options_length(words: Sequence[str]) -> int:
    """How many words stand between a program and its subcommand."""
    options, end = _LEADING_OPTIONS.get(_program(words[0]), {}), 1
    while end < len(words) and words[end] in options:
        end += 1 + options[words[end]]
    return end - 1


def _named(words: Sequence[str]) -> tuple[str, ...]:
    """The program, and the first words of its subcommand."""
    return (_program(words[0]), *words[1 + _options_length(words) :][:2])


def _program(word: str) -> str:
    """By its usual name: .venv/bin/python3.12 is python3."""
    return re.sub(r"(?<=\d)\.\d+$|\.exe$", "", word.rpartition("/")[2])
