import os
import subprocess
import sys

import pytest

from goodfit import InputError
from goodfit.core.files import atomic, check_outputs

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and ulimit")

ON_A_FULL_DISK = """
import resource, sys
from pathlib import Path
from goodfit.core.files import atomic, check_outputs

resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
path = Path(sys.argv[1])
if sys.argv[2] == "before":
    check_outputs([path], [])
else:
    with atomic(path) as draft:
        draft.write_bytes(bytes(9000))
"""


@pytest.mark.parametrize("when", ["before", "while writing"])
def test_a_lack_of_room_is_named_and_leaves_the_old_file(tmp_path, when):
    path = tmp_path / "report.html"
    path.write_text("old")
    ended = subprocess.run(
        [sys.executable, "-B", "-c", ON_A_FULL_DISK, path, when], capture_output=True, text=True
    )
    assert f"InputError: Cannot write {path}" in ended.stderr
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_link_is_written_through_and_a_private_file_stays_private(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to(file)
    with atomic(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), file.read_text()) == (True, "new")
    assert file.stat().st_mode & 0o777 == 0o600


def test_only_a_plain_file_is_ever_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with pytest.raises(InputError, match="a device or a pipe"):
        check_outputs([pipe], [])
    with pytest.raises(InputError, match="a device or a pipe"), atomic(pipe):
        pass
    assert pipe.is_fifo()
