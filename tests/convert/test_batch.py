import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from toolrosella.convert.batch.listing import read_list
from toolrosella.convert.batch.running import batch
from toolrosella.errors import UsageError
from toolrosella.toolkit.batches import Row, read_batch
from toolrosella.toolkit.store import Store

TABLE = "Source{0}commit{0}domain\nhttps://example.org/lab/one{0}abc123{0}santé\n\npypi:two==1{0}{0}earth\n"


def project(folder, name, example=""):
    (package := folder / name / name).mkdir(parents=True)
    (package / "__init__.py").write_text(
        f'def double(x):\n    """\n    >>> {example}double(2)\n    4\n    """\n    return 2 * x\n'
    )
    return name


def listing(folder, *lines):
    (path := folder / "list.txt").write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_alike_however_it_is_saved(tmp_path, delimiter, encoding):
    (path := tmp_path / "list.csv").write_text("Our list\n" + TABLE.format(delimiter), encoding, newline="\r\n")
    assert read_list(path) == [
        Row(source="https://example.org/lab/one@abc123", domain="santé"),
        Row(source="pypi:two==1", domain="earth"),
    ]


def test_plain_lines_may_have_comments_repeats_and_relative_paths(tmp_path):
    (tmp_path / "my code").mkdir()
    rows = read_list(listing(tmp_path, "# ours", "pypi:a  # first", "", "my code", "pypi:a"))
    assert [row.source for row in rows] == ["pypi:a", str(tmp_path / "my code")]


@pytest.mark.parametrize(
    "content",
    [b"", b"source\tdomain\n", b"link,domain\na,b", b"PK\x03\x04\0\0", b'source,domain\n"open,x\n'],
)
def test_a_list_without_sources_is_refused(tmp_path, content):
    (path := tmp_path / "list").write_bytes(content)
    with pytest.raises(UsageError, match=r"source|CSV"):
        read_list(path)


def test_a_failure_does_not_stop_the_others(tmp_path, cli):
    path = listing(tmp_path, "./missing", project(tmp_path, "alpha"), project(tmp_path, "beta"))
    done = cli("batch", path, "--json", env={"TOOLROSELLA_HOME": str(tmp_path / "home")})
    missing, *others = json.loads(done.stdout)
    assert (done.returncode, missing["failure"]["stage"]) == (1, "download")
    assert [(each["name"], each["tools"]["confirmed"]) for each in others] == [("alpha", 1), ("beta", 1)]


def test_a_killed_batch_leaves_no_process_and_resumes(tmp_path):
    path, store = listing(tmp_path, project(tmp_path, "alpha"), project(tmp_path, "beta")), Store(tmp_path / "home")
    command = [sys.executable, "-m", "toolrosella", "batch", str(path), "--jobs", "1"]
    env = os.environ | {"TOOLROSELLA_HOME": str(store.root)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.endswith("beta\n") for line in process.stderr)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert [each for each in psutil.wait_procs(children, timeout=20)[1] if each.status() != "zombie"] == []
    assert (len(read_batch(store, path).outcomes), store.names()) == (1, ["alpha"])
    again = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (again.returncode, "alpha" in again.stderr, store.names()) == (0, False, ["alpha", "beta"])


def test_a_conversion_is_stopped_at_its_disk_limit(tmp_path):
    filling = "import time; open('big', 'wb').write(bytes(30 << 20)); time.sleep(60); "
    store = Store(tmp_path / "home")
    (outcome,) = batch(listing(tmp_path, project(tmp_path, "alpha", filling)), disk=20 << 20, store=store).outcomes
    assert (outcome.conversion.failure.kind, store.names()) == ("resources", [])
    assert list(store.root.glob("scratch/*")) == []


def test_a_dask_worker_may_die_in_mid_run(tmp_path):
    from distributed import Client, LocalCluster

    path = listing(tmp_path, *(project(tmp_path, name) for name in ("alpha", "beta", "gamma")))
    env = os.environ | {"TOOLROSELLA_HOME": str(tmp_path / "home")}
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        worker = psutil.Process(next(iter(client.run(os.getpid).values())))
        command = [sys.executable, "-m", "toolrosella", "batch", str(path), "--scheduler", cluster.scheduler_address]
        with subprocess.Popen([*command, "--json"], env=env, stdout=subprocess.PIPE) as process:
            while not worker.children() and process.poll() is None:
                time.sleep(0.05)
            assert process.poll() is None
            worker.send_signal(signal.SIGKILL)
            conversions = json.load(process.stdout)
    assert (process.returncode, [each["tools"]["confirmed"] for each in conversions]) == (0, [1, 1, 1])
