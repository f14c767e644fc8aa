"""What confined code can and cannot do, beyond the doctor's canaries."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest
from support.machine import eventually, have_ended

from toolrosella import sandbox
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.sandbox import Limits, backends, seatbelt

PARALLEL = """
import asyncio, multiprocessing, os, sqlite3, subprocess, tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import shared_memory
import joblib

for method in multiprocessing.get_all_start_methods():
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        print(pool.submit(abs, -1).result())
print(joblib.Parallel(2)(joblib.delayed(len)(bytes(n)) for n in (1, 2)))
with multiprocessing.Manager() as manager:
    assert manager.dict(a=1)["a"] == 1
block = shared_memory.SharedMemory(create=True, size=10)
block.unlink()
asyncio.run(asyncio.sleep(0))
sqlite3.connect("a.db").execute("create table t (x)")
with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["cp", "-p", "a.db", folder], check=True)
"""
ESCAPES = """
import os, socket, sys
folder, abstract, host = sys.argv[1:]
open("mine", "w").close()
os.symlink(folder, "door")
for attempt in [
    "os.rename('door/theirs', 'taken')",
    "os.link('door/theirs', 'taken')",
    "os.rename('mine', 'door/planted')",
    "socket.socket(socket.AF_UNIX).bind('door/planted')",
    "socket.socket(socket.AF_UNIX).connect(chr(0) + abstract)",
    "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
    "os.kill(os.getppid(), 0)",
    "os.killpg(os.getpgid(int(host)), 0)",
]:
    try:
        eval(attempt)
        print(attempt)
    except OSError:
        pass
"""
FAMILY = (
    "import os, time\nif os.fork() == 0:\n    os.setsid()\n    os.fork()\nopen(f'up{os.getpid()}', 'w')\ntime.sleep(60)"
)


def test_parallel_and_everyday_code_works(python):
    outcome = python(PARALLEL)
    assert (outcome.code, outcome.stdout) == (0, "1\n1\n1\n[1, 2]\n"), outcome.stderr


@pytest.mark.parametrize("backend", ["landlock"])
@pytest.mark.parametrize("older_landlock", [1, 6], indirect=True)
def test_it_works_on_older_kernels_too(older_landlock, python):
    test_parallel_and_everyday_code_works(python)


@pytest.mark.parametrize("backend", ["landlock"])
@pytest.mark.parametrize("older_landlock", [1], indirect=True)
def test_what_the_broker_does_for_an_older_kernel_stays_inside(older_landlock, python, tmp_path):
    (tmp_path / "theirs").write_text("theirs")
    with socket.create_server(name := f"\0{tmp_path}", family=socket.AF_UNIX):
        outcome = python(ESCAPES, tmp_path, name[1:], os.getpid(), read=[*sandbox.own_python(), tmp_path])
    assert (outcome.code, outcome.stdout) == (0, ""), outcome.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["theirs", "work"]


def test_only_named_secrets_are_inherited_and_none_is_on_a_command_line(confinement, monkeypatch):
    monkeypatch.setenv("NAMED_TOKEN", "named-canary")
    monkeypatch.setenv("OTHER_TOKEN", "other-canary")
    terms = replace(confinement, secrets=["NAMED_TOKEN"])
    output = sandbox.run(["env"], terms).stdout
    assert "NAMED_TOKEN=named-canary" in output
    assert "other-canary" not in output
    process = sandbox.start(["sleep", "30"], terms)
    try:
        assert "canary" not in " ".join(psutil.Process(process.pid).cmdline())
    finally:
        process.kill()


def test_the_network_opens_with_a_grant(python):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}).send(b'hello')"
        assert python(code).code == 1
        assert python(code, network=True).code == 0
        with listener.accept()[0] as connection:
            assert connection.recv(10) == b"hello"


def test_granting_the_home_folder_exposes_neither_keys_nor_the_store(python, tmp_path, monkeypatch):
    home = tmp_path / "home"
    names = ["data.csv", ".ssh/id_rsa", ".netrc", "store/toolkits/other/manifest.json", "store/toolkits/own/x"]
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("canary")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("TOOLROSELLA_HOME", str(home / "store"))
    code = """
import sys
for path in sys.argv[2:]:
    try:
        with open(path, sys.argv[1]) as file:
            print(file.read() == "canary")
    except OSError:
        print(False)
"""
    grants = {"read": [*sandbox.own_python(), home / "store/toolkits/own"], "write": [home]}
    paths = [home / name for name in names]
    assert python(code, "r", *paths, **grants).stdout.split() == ["True", "False", "False", "False", "True"]
    assert python(code, "r+", *paths, **grants).stdout.split() == ["True", "False", "False", "False", "False"]


def test_temporary_files_are_private_and_go(python):
    folder = python("import tempfile; print(tempfile.mkdtemp())").stdout.strip()
    assert folder.startswith("/")
    assert not os.path.exists(folder)


def test_a_write_beside_a_grant_fails_rather_than_vanishes(python, tmp_path):
    assert "Error" in python("import sys; open(sys.argv[1], 'w')", tmp_path / "beside").stderr


def test_memory_shared_by_forks_counts_once(python):
    code = "import os, time\nheld = b'x' * (50 << 20)\nos.fork(); os.fork(); time.sleep(0.4)"
    outcome = python(code, limits=Limits(memory=120 << 20))
    assert (outcome.code, outcome.stopped) == (0, "")


def test_status_signals_input_and_long_output(python, confinement):
    assert python("raise SystemExit(3)").code == 3
    assert python("import os; os.abort()").code == -6
    assert sandbox.run(["cat"], confinement, input="héllo").stdout == "héllo"
    assert sandbox.run(["no-such-program"], confinement).code != 0
    outcome = python("print('a' * 500 + 'z' * 500, end='')", limits=Limits(output=100))
    assert (outcome.truncated, outcome.stdout) == (True, f"{'a' * 50}\n[900 bytes left out]\n{'z' * 50}")


def test_killing_ends_the_whole_tree(confinement):
    with ThreadPoolExecutor(1) as pool:  # the thread that asked for it may end first
        process = pool.submit(sandbox.start, [sys.executable, "-c", FAMILY], confinement).result()
    eventually(lambda: len(list(confinement.cwd.glob("up*"))) == 3)
    family = psutil.Process(process.pid).children(recursive=True)
    assert process.poll() is None
    process.kill()
    assert have_ended(family)


@pytest.mark.parametrize("confined", [True, False])
def test_nothing_outlives_a_host_that_is_killed(confinement, confined):
    code = f"""
import sys
from pathlib import Path
from toolrosella import sandbox
terms = dict(read=sandbox.own_python(), write=[Path.cwd()], backend={confinement.backend!r}, sandbox={confined})
sandbox.run([sys.executable, "-c", {FAMILY!r}], sandbox.Confinement(Path.cwd(), **terms))
"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=confinement.cwd) as host:
        eventually(lambda: len(list(confinement.cwd.glob("up*"))) == 3)
        family = psutil.Process(host.pid).children(recursive=True)
        host.kill()
    eventually(lambda: have_ended(family))


def test_with_no_backend_it_refuses_and_names_the_flag(tmp_path, monkeypatch):
    monkeypatch.setattr(backends, "obstacle", lambda name: "switched off")
    with pytest.raises(ToolRosellaError, match=r"switched off.*--no-sandbox"):
        sandbox.run(["true"], sandbox.Confinement(tmp_path))
    assert sandbox.run(["true"], sandbox.Confinement(tmp_path, sandbox=False)).code == 0
    monkeypatch.setenv("TOOLROSELLA_SANDBOX", "docker")
    with pytest.raises(UsageError, match="no sandbox of this system"):
        sandbox.backend_name()


def test_no_path_can_change_the_macos_profile(tmp_path):
    (odd := tmp_path / '") (allow default) ("').mkdir()
    *parameters, profile = seatbelt.arguments(sandbox.Confinement(odd, write=[odd]), str(tmp_path))
    assert any(parameter.endswith(f"={odd}") for parameter in parameters)
    assert "allow default" not in profile
    assert "remote ip" not in profile


def test_the_macos_profile_lets_a_grant_inside_a_hidden_folder_win(tmp_path):
    (toolkit := tmp_path / "store" / "toolkit").mkdir(parents=True)
    confinement = sandbox.Confinement(tmp_path, read=[toolkit], hide=[toolkit.parent], env={"LD_LIBRARY_PATH": "/l"})
    rules = [rule for rule in seatbelt.arguments(confinement, "/t")[-1].splitlines() if "param" in rule]
    denial = next(place for place, rule in enumerate(rules) if rule.startswith("(deny file-read-data"))
    assert rules[denial + 1].startswith("(allow file-read* file-read-data")
    assert seatbelt.with_loader(["x"], confinement)[1] == "DYLD_FALLBACK_LIBRARY_PATH=/l:/usr/lib"
