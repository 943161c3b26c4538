"""The setting with which Codex's scripts wait for a hook. An older Codex would not start with it."""

import os
import sys
import tomllib

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Codex is a shell script")
OURS = {"default_exec_yield_time_ms": 12 * 3600 * 1000}
KNOWS, REFUSES = "echo code_mode", "echo unknown field code_mode; exit 1"


@pytest.mark.parametrize(
    ("codex", "before", "wanted"),
    [
        (KNOWS, 'model = "m"\n', OURS),
        (KNOWS, "features.plugins = false # mine\n", OURS),
        (KNOWS, "[features]\n", OURS),
        (KNOWS, "[features]\r\nplugins = false\r\n\r\n[tui]\r\n", OURS),
        (KNOWS, "features = { plugins = false }\n", OURS),
        (KNOWS, "[features]\ncode_mode = false\n", False),
        (KNOWS, "[features.code_mode]\ndefault_exec_yield_time_ms = 5\n", {"default_exec_yield_time_ms": 5}),
        (REFUSES, 'model = "m"\n', None),
    ],
)
def test_it_is_added_only_where_it_is_known_and_unset_and_goes_without_a_trace(shared, tmp_path, codex, before, wanted):
    (program := tmp_path / "codex").write_text(f"#!/bin/sh\n{codex}\n")
    program.chmod(0o755)
    (config := tmp_path / "config.toml").write_bytes(before.encode())
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "CODEX_HOME": str(tmp_path)}
    installed = shared.run("install", "codex", "--hooks", "--yes", env=env)
    assert installed.returncode == 0, installed.stdout + installed.stderr
    assert tomllib.loads(config.read_text()).get("features", {}).get("code_mode") == wanted
    assert shared.run("uninstall", "codex", "--yes", env=env).returncode == 0
    assert config.read_bytes() == before.encode()
