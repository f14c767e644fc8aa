"""The host opens files on foreign code's word only inside the roots."""

import os

import pytest

from toolrosella import sandbox
from toolrosella.sandbox import files


@pytest.fixture
def root(tmp_path):
    for name in ("root/inner/data", "root2/secret"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(name)
    root = tmp_path / "root"
    (root / "out").symlink_to(tmp_path / "root2")
    (root / "file").symlink_to("../root2/secret")
    (root / "in").symlink_to("inner")
    os.mkfifo(root / "pipe")
    return root


@pytest.mark.parametrize("name", ["../root2/secret", "out/secret", "file", "in/../../root2/secret", "pipe", ".", "a\0"])
def test_refusals(root, name):
    with pytest.raises(files.FileRefused):
        files.open_inside([root], name)


def test_links_that_stay_inside_work_and_sizes_are_bounded(root):
    assert files.read_inside([root], "in/data", 100) == b"root/inner/data"
    with pytest.raises(files.FileRefused, match="over the limit of 3"):
        files.read_inside([root], "in/data", 3)
    assert files.regular_files(root) == [root / "inner/data"]


def test_a_folder_swapped_for_a_link_after_the_check_leads_nowhere(root, monkeypatch):
    resolve = files.resolve_inside

    def swapping(roots, path):
        real = resolve(roots, path)
        (root / "inner").rename(root / "moved")
        (root / "inner").symlink_to(root.parent / "root2")
        return real

    monkeypatch.setattr(files, "resolve_inside", swapping)
    with pytest.raises(OSError, match=r"directory|symbolic links"):
        files.open_inside([root], "inner/secret")


def test_a_root_that_foreign_code_replaced_by_a_link_leads_nowhere(root, confinement):
    (users_own := root.parent / "shortcut").symlink_to(root)
    sandbox.run(["sh", "-c", 'ln -s "$0" output; ln -s loop loop', root], confinement)
    assert files.read_inside([users_own], "inner/data", 100) == b"root/inner/data"
    assert (
        files.regular_files(confinement.cwd / "output/inner") == files.regular_files(confinement.cwd / "loop/a") == []
    )
    with pytest.raises(files.FileRefused, match="replaced by a link"):
        files.open_inside([confinement.cwd / "output"], "inner/data")


def test_creating_never_writes_through_a_link(root):
    secret = root.parent / "root2/secret"
    os.link(secret, root / "hard")
    with files.create_inside([root], "hard") as file:
        file.write(b"new")
    with pytest.raises(files.FileRefused), files.create_inside([root], "file"):
        pass
    assert (secret.read_text(), (root / "hard").read_text()) == ("root2/secret", "new")
