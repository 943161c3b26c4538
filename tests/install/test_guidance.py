from ask_daemon.install import guidance


def test_text_after_an_unclosed_marker_is_the_users(tmp_path):
    own = "<!-- askd -->\nReworded.\n\n## My rules\n"
    (tmp_path / "AGENTS.md").write_bytes(own.encode())
    (added,) = guidance.add(tmp_path)
    (tmp_path / "AGENTS.md").write_bytes(added.after.encode())
    assert [change.after for change in guidance.remove(tmp_path)] == [own]
