"""A hook finds an ordinary command's folders without reading it. The daemon, which does read it, must miss none."""

import random

from ask_daemon.hooks.checkout import _resolve
from ask_daemon.model.rules.reading import resolve_paths
from tests.rules.calls import request_for

FOLDERS = (".", "..", "./", "packages", "packages/api/", "api", "api/..", "out", "missing", "-", "a b", "'packages'")
JOINS = (" && ", "&&", "; ", " || ", " | ", "\n", " ")
COMMANDS = ("npm test", "cdk synth", "git log -p", "cd api", "make\ncd ..", "echo 'cd out'", "patch -p1")


def test_the_hook_resolves_every_path_that_the_daemon_looks_up(shop):
    chance, with_cd = random.Random(19), 0
    for _ in range(500):
        line = chance.choice(JOINS).join(chance.choices(COMMANDS, [9, 1, 9, 1, 1, 1, 1], k=chance.randint(1, 2)))
        if chance.random() < 0.7:
            line = f"cd {chance.choice((*FOLDERS, shop, f'{shop}//packages'))}{chance.choice(JOINS)}{line}"
        given = {"command": line, "workdir": chance.choice((None, "", "packages", "out", str(shop / "api"), 7))}
        cwd = chance.choice((str(shop), f"{shop}/", str(shop / "packages")))
        wanted = resolve_paths("Bash", given, cwd, str(shop), _resolve)
        assert wanted.items() <= request_for(shop, given, cwd=cwd).checkout.real_paths.items(), (given, cwd)
        with_cd += len(wanted) > 1
    assert with_cd > 100


def test_an_empty_git_folder_does_not_make_one_project_of_the_folders_below(tmp_path):
    (tmp_path / ".git").mkdir()
    (folder := tmp_path.resolve() / "notes").mkdir()
    checkout = request_for(folder, "make").checkout
    assert (checkout.repository, checkout.root) == (str(folder), str(folder))
