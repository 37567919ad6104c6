"""A place that cannot take the command's result is refused before the work."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from commands import CLEAN, FIT, assert_refused

import certree


@pytest.mark.parametrize("flag", ["--out", "--checkpoint"])
@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("link.json", "symbolic links"),
        ("absent/a.json", "does not exist"),
        ("absent/../data.csv", "does not exist"),
        ("data.csv/a.json", "Not a directory"),
        ("a" * 300, "too long"),
        (".", "is a folder"),
        ("data.csv", "would overwrite an input"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_place_is_refused_directly_and_through_a_link(flag, place, cause, run):
    Path("link.json").symlink_to(place)
    assert_refused(run(*FIT, flag, place), cause)
    code, out, err = run(*FIT, flag, "link.json")
    assert (code, out) == (2, "")
    assert f"{flag} link.json" in err
    assert sorted(one.name for one in Path().iterdir()) == ["data.csv", "link.json"]
    assert Path("data.csv").read_text(encoding="utf-8") == CLEAN


def test_a_dangling_link_is_written_through(run):
    Path("link.json").symlink_to("model.json")
    assert_refused(run(*FIT, "--out", "link.json", "--checkpoint", "model.json"), "two files")
    assert not Path("model.json").exists()
    assert run(*FIT, "--out", "link.json")[0] == 0
    assert certree.load("model.json").get_n_leaves() == 2


def test_the_check_leaves_an_earlier_file_untouched(run):
    (out := Path("model.json")).write_text("old")
    before = out.stat()
    assert_refused(run(*FIT, "--out", "model.json", "--drop", "height"), "height")
    assert (out.stat().st_ino, out.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert len(list(Path().iterdir())) == 2


def test_a_pipe_gets_the_whole_model(run):
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_bytes()), daemon=True)
    reader.start()
    assert run(*FIT, "--out", "pipe")[0] == 0
    reader.join()
    Path("model.json").write_bytes(*got)
    assert certree.load("model.json").get_n_leaves() == 2


CHECK_EACH = """
import pathlib, sys
from certree.cli.output import check_destination
for name in sys.argv[1:]:
    try:
        check_destination(pathlib.Path(name))
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(os.getuid() == 0 and not shutil.which("setpriv"), reason="root may do anything")
def test_permissions_are_tried_where_the_file_will_be_replaced(tmp_path):
    (locked := tmp_path / "locked").mkdir()
    (locked / "old.json").write_text("old")
    (tmp_path / "link.json").symlink_to("locked/new.json")
    (tmp_path / "read-only.json").touch(0o444)
    names, as_user = ["locked/old.json", "locked/new.json", "link.json", "read-only.json"], []
    if os.getuid() == 0:
        as_user = ["setpriv", "--bounding-set=-dac_override,-fowner"]
        (shared := tmp_path / "shared").mkdir()
        (shared / "theirs.json").touch()
        for path, mode in (shared, 0o1777), (shared / "theirs.json", 0o666):
            path.chmod(mode)
            os.chown(path, 12345, 12345)
        names.append("shared/theirs.json")
    locked.chmod(0o555)
    command = [*as_user, sys.executable, "-c", CHECK_EACH, *names]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    locked.chmod(0o755)
    assert lines == [f"--out {name}: no permission to write there" for name in names]
