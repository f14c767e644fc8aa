"""Folders, repositories and archives for the tests of sources."""

import io
import os
import subprocess
import tarfile
import zipfile

_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in {"NAME": "Test", "EMAIL": "test@example.invalid", "DATE": "2021-03-04T12:00:00Z"}.items()
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def git(folder, *arguments):
    command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | _IDENTITY, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, files):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main", "--template=")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


def archive(path, files, links=None, hard_links=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as made:
            for name, text in files.items():
                made.writestr(name, text)
            for name, target in (links or {}).items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = 0o120777 << 16
                made.writestr(entry, target)
        return path
    with tarfile.open(path, "w:" + {".tar": "", ".tgz": "gz"}.get(path.suffix, path.suffix[1:])) as made:
        for kind, given in ((tarfile.SYMTYPE, links), (tarfile.REGTYPE, files), (tarfile.LNKTYPE, hard_links)):
            for name, text in (given or {}).items():
                entry = tarfile.TarInfo(name)
                entry.type = kind
                entry.size, entry.linkname = (len(text), "") if given is files else (0, text)
                made.addfile(entry, io.BytesIO(text.encode()) if given is files else None)
    return path
