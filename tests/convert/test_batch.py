import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from msgspec.structs import replace

from toolrosella.convert.batch import executors
from toolrosella.convert.batch.job import perform
from toolrosella.convert.batch.listing import read_list
from toolrosella.convert.batch.running import batch
from toolrosella.errors import UsageError
from toolrosella.toolkit.batches import Row, batch_file, read_batch
from toolrosella.toolkit.folder import write_json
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
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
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


@pytest.mark.slow
def test_a_resumed_batch_redoes_what_has_changed_meanwhile(tmp_path):
    (tmp_path / "mended").mkdir()
    (tmp_path / "mended/notes.txt").write_text("later")
    names = [project(tmp_path, name) for name in ("same", "edited", "damaged")]
    path, store, redone = listing(tmp_path, *names, "mended"), Store(tmp_path / "home"), []
    record = batch(path, store=store)
    write_json(batch_file(store, path), replace(record, total=record.total + 1))  # as an interruption leaves it
    with (tmp_path / "edited/edited/__init__.py").open("a") as file:
        file.write("double = lambda x: x + 2")
    shutil.rmtree(store.open("damaged").source)
    project(tmp_path, "mended")
    batch(path, store=store, done=lambda outcome, *_: redone.append(outcome.conversion))
    assert sorted(each.name for each in redone if not each.unchanged) == ["damaged", "edited", "mended"]
    assert len(redone) == 3


def test_a_conversion_is_stopped_at_its_disk_limit(tmp_path):
    filling = "import time; open('big', 'wb').write(bytes(30 << 20)); time.sleep(60); "
    store = Store(tmp_path / "home")
    (outcome,) = batch(listing(tmp_path, project(tmp_path, "alpha", filling)), disk=20 << 20, store=store).outcomes
    assert (outcome.conversion.failure.kind, store.names()) == ("resources", [])
    assert list(store.root.glob("scratch/*")) == []


@pytest.mark.slow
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


@pytest.mark.parametrize(("jobs", "together"), [(None, 2), (1, 1)])
def test_on_a_cluster_a_conversion_gets_the_share_of_one_thread(tmp_path, monkeypatch, jobs, together):
    """An 8-core job of 16 GiB as dask-jobqueue fills it: four workers like this one."""
    from distributed import LocalCluster

    given, running, meeting = [], [], threading.Barrier(together)

    def record(job):
        running.append(job)
        meeting.wait(60)
        given.append((job.cores, job.terms["memory"], len(running)))
        meeting.wait(60)
        conversion = perform(job)
        running.remove(job)
        return conversion

    monkeypatch.setattr(executors, "perform", record)
    monkeypatch.setattr(executors, "allotted_cores", lambda: 8)
    monkeypatch.setattr(executors, "available_memory", lambda: 16 << 30)
    path = listing(tmp_path, f"{tmp_path}/absent", f"{tmp_path}/gone")
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        memory_limit=4 << 30,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
    ) as cluster:
        batch(path, jobs=jobs, scheduler=cluster.scheduler_address, store=Store(tmp_path / "home"))
    assert given == [(1, 3 << 29, together)] * 2


def test_a_list_that_is_not_unicode_is_refused(tmp_path):
    (path := tmp_path / "list.csv").write_text(TABLE.format(","), "cp1252")
    with pytest.raises(UsageError, match="is not UTF-8 text"):
        read_list(path)
