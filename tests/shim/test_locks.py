"""The shim's locks, against those that the daemon and 0.1.0 take with filelock."""

import filelock
import pytest

from ask_shim import locks


def test_each_kind_of_lock_keeps_out_the_other_until_it_is_released(tmp_path):
    path = str(tmp_path / "new" / "start.lock")
    with locks.attempt(path, 0) as is_held, pytest.raises(filelock.Timeout):
        assert is_held
        filelock.FileLock(path).acquire(timeout=0)
    with filelock.FileLock(path, timeout=0), locks.attempt(path, 0.06) as is_held:
        assert not is_held
    with locks.attempt(path, 0) as first, locks.attempt(path, 0) as second:
        assert (first, second) == (True, False)
