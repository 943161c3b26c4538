"""Whatever the rules cover is run by real bash, among programs that only record how they were called."""

import os
import random
import shutil
import subprocess

from tests.rules.calls import covers, typed
from tests.support.screen import needs

ROUNDS = int(os.environ.get("ASKD_TEST_COMMANDS", "6000"))
PROGRAMS = ("npm", "tail", "wipe", "other", "test", "x")
COMMANDS = (
    *("npm test", "npm test", "npm test x", "tail -n 1", "wipe build", "wipe build", "npm test 'a b' \"c\"", "other"),
    *("cd packages", "cd api", "cd ..", "cd out", "cd .", "npm test 2>&1", "wipe build >/dev/null", "tail x # other"),
)
JOINS = (" && ", " || ", "; ", "\n", " | ", "&&", ";", " |& ", " &&\n", " \\\n && ")
NOISE = (
    *" \t\n\r\v\\'\"`$#;&|<>(){}[]*?~!=,-x12",
    *(
        "\\\n",
        " \\\n",
        "\n\\",
        "''",
        '""',
        "\\'",
        '\\"',
        "\\\\",
        "\\ ",
        " #",
        "\u00a0",
        "é",
        " other",
        "other ",
        "\nother",
    ),
    *("$(other)", "`other`", "<(other)", "${x:=1}", "$x", "$'\\''", "{x,other}", "x=1 ", " >x", ">&", " >/dev/null"),
    *(' "a$|b"', ' "$)"', ' "$ "', ' "$/"', ' "$\\|"', " === "),
    *(" 2>&1", " <<x\n", "\nx\n", " == ", " =~ ", "/..", "'; other; '", '"; other; "', " '", ' "', "time ", "eval "),
)
# One write for each call, since those in a pipeline run at once. Some fail, so that both sides of || are taken.
RECORDER = """#!/bin/sh
call="$(pwd -P)\037${0##*/}"
for word; do call="$call\037$word"; done
printf '%s\036' "$call" >> "$LOG"
[ $(($# % 2)) = "$FAILING" ]
"""


def generated(chance):
    line = chance.choice(COMMANDS)
    for _ in range(chance.randrange(4)):
        line += chance.choice(JOINS) + chance.choice(COMMANDS)
    for _ in range(chance.randrange(4)):
        boundaries = [index for index, character in enumerate(line + " ") if character in " \n;"]
        place = chance.choice(boundaries) if chance.random() < 0.6 else chance.randrange(len(line) + 1)
        line = line[:place] + chance.choice(NOISE) + line[place:]
    return line


@needs("bash")
def test_no_command_that_runs_an_uncovered_program_is_covered(shop, home):
    programs, log = home / "programs", home / "log"
    programs.mkdir()
    for name in PROGRAMS:
        (programs / name).write_text(RECORDER)
        (programs / name).chmod(0o755)
    rules, chance = typed(shop, "npm test *", "tail *", "wipe build"), random.Random(14)
    lines = [line for line in dict.fromkeys(generated(chance) for _ in range(ROUNDS)) if covers(rules, shop, line)]
    assert len(lines) > ROUNDS / 20
    files, ran = {*shop.iterdir(), *shop.glob("packages/**/*")}, 0
    for line in lines:
        log.write_text("")
        env = {"PATH": str(programs), "HOME": str(home), "LOG": str(log), "FAILING": chance.choice("01")}
        command = [shutil.which("bash"), "--norc", "-c", line]
        result = subprocess.run(command, cwd=shop, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.stderr == "", line  # as when a program is not found, or the syntax is wrong
        for call in log.read_text().split("\x1e")[:-1]:
            folder, *words = call.split("\x1f")
            assert f"{folder}/".startswith(f"{shop}/"), line
            assert (
                words[:2] == ["npm", "test"] or words[0] == "tail" or [folder, *words] == [str(shop), "wipe", "build"]
            ), line
            ran += 1
    assert ran > len(lines)
    assert {*shop.iterdir(), *shop.glob("packages/**/*")} == files
