import errno
import os
from pathlib import Path

import pytest

from voronet.io import atomic


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("precious")
    return tmp_path / "old"


def test_a_disk_that_proves_full_only_when_flushed(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*old"), atomic.writing(old) as new:
        new.write_text("new")
    assert [path.read_text() for path in old.parent.iterdir()] == ["precious"]


def test_an_interrupt_leaves_only_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), atomic.writing(old) as new:
        new.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in old.parent.iterdir()] == ["precious"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_and_a_mode_survive(old):
    old.chmod(0o600)
    (link := Path(old.parent, "link")).symlink_to(old)
    with atomic.writing(link) as new:
        new.write_text("new")
    assert (link.is_symlink(), old.read_text(), old.stat().st_mode & 0o777) == (True, "new", 0o600)
