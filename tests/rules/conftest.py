import subprocess

import pytest


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    home.mkdir(exist_ok=True)
    for name in ("CDPATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "ASKD_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture
def shop(home):
    """A repository, with links that lead within it and out of it."""
    root = home / "shop"
    (root / "packages/api").mkdir(parents=True)
    (home / "elsewhere").mkdir()
    (root / "out").symlink_to(home / "elsewhere")
    (root / "api").symlink_to("packages/api")
    git = ["git", "-C", root, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Begin"], check=True)
    return root


@pytest.fixture
def worktree(shop):
    subprocess.run(["git", "-C", shop, "worktree", "add", "-q", ".claude/worktrees/fix"], check=True)
    return shop / ".claude/worktrees/fix"
