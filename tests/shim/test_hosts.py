"""One machine keeps its data whatever it is called, and machines that share a home stay apart."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import filelock
import pytest

from ask_daemon.cli.doctor import _other_hosts
from ask_shim import files
from ask_shim.places import Places

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux's names for a machine")


@pytest.fixture
def on(tmp_path, monkeypatch):
    """The places of a machine in one shared home, after its daemon has started."""
    monkeypatch.delenv("ASKD_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))

    def start(name, machine, boot="1", static=True):
        lines = {"/etc/hostname": name if static else "", "/etc/machine-id": machine}
        monkeypatch.setattr(files, "first_line", lambda path: lines.get(path, boot))
        monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(nodename=name))
        places = Places()
        places.record()
        assert Places().runtime_file == places.runtime_file
        return places

    return start


def released_folder(home, name):
    """As 0.1.0 left it."""
    (home / ".askd" / name).mkdir(parents=True)
    (home / ".askd" / name / "places.json").write_text(json.dumps({"config": "/c", "data": "/d"}))


def test_a_renamed_machine_keeps_its_folder_and_database(on):
    for name in ("Laptop", "laptop.home", "work-laptop", "Laptop"):
        assert on(name, "aaa", boot=name).database_name == "askd-laptop.db"
    assert on("from-dhcp", "aaa", static=False).host == "laptop"


@pytest.mark.parametrize("ids", [("aaa", "bbb", "ccc"), ("", "", "")])
def test_hosts_with_one_short_name_stay_apart(on, ids):
    for _ in range(2):
        found = [
            on(name, machine).host for name, machine in zip(["node1.east", "node1.west", "node1"], ids, strict=True)
        ]
        assert found == ["node1", "node1-west", "node1-2"]


def test_a_machine_whose_id_is_new_at_each_boot_is_known_by_its_name(on):
    assert on("node", "aaa").host == on("node", "bbb").host == "node"


def test_a_new_machine_does_not_get_the_data_of_one_that_had_its_name(on):
    on("laptop", "aaa")
    assert [on("old-laptop", "aaa").host, on("laptop", "bbb").host] == ["laptop", "laptop-2"]


def test_a_running_daemon_is_met_after_a_rename_but_not_from_a_clone(on):
    with filelock.FileLock(on("one", "aaa").daemon_lock):
        assert on("renamed", "aaa").host == "one"
        assert on("clone", "aaa", boot="2").host == "clone"
    assert [on("renamed", "aaa").host, on("clone", "aaa", boot="2").host] == ["one", "clone"]


def test_what_the_first_release_stored_is_found_and_then_follows_a_rename(on, tmp_path):
    released_folder(tmp_path, "node1")
    released_folder(tmp_path, "node2")
    for name in ("node1.east", "renamed"):
        places = on(name, "aaa")
        assert (places.data_folder, places.database_name) == ("/d", "askd-node1.db")
        assert Path(places.runtime_file) == tmp_path / ".askd/node1/runtime.json"
    assert on("node2", "aaa").host == "node2"  # a clone, which that release kept apart


def test_doctor_names_data_that_no_machine_has_claimed(on, tmp_path):
    released_folder(tmp_path, "before")
    on("other", "bbb")
    (tmp_path / "askd-before.db").touch()
    (tmp_path / "askd-other.db").touch()
    [finding] = _other_hosts(on("after", "aaa"), tmp_path)
    assert f"askd restore '{tmp_path / 'askd-before.db'}'" in finding.fix


def test_only_a_machine_with_another_name_counts_as_renamed(on):
    names = [("node.east", "a"), ("node.west", "b"), ("laptop", "a"), ("node.east", "c"), ("node", "d")]
    assert [on(*machine).is_renamed for machine in names] == [False, False, True, False, False]
