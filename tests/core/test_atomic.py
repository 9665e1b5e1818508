import os

import pytest

from assistant_core.atomic import write_atomically


def test_keeps_the_mode_and_writes_through_a_link(folder):
    (script := folder / "run.sh").write_bytes(b"old")
    script.chmod(0o750)
    (link := folder / "link").symlink_to(script)
    write_atomically(link, b"new")
    assert (script.read_bytes(), script.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o750, True)


def test_a_full_disk_leaves_the_old_file_and_no_draft(folder, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (file := folder / "a.txt").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        write_atomically(file, b"new")
    assert (file.read_bytes(), os.listdir(folder)) == (b"old", ["a.txt"])


def test_leaves_a_read_only_file_alone(folder):
    (file := folder / "a.txt").write_bytes(b"old")
    file.chmod(0o444)
    with pytest.raises(PermissionError):
        write_atomically(file, b"new")
