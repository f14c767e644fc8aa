"""A bundle gives away no password or token."""

import tarfile
from pathlib import Path

import pytest
from support.repositories import KINETICS
from support.sources import write

from toolrosella.api import Store, ToolRosellaError, convert, export
from toolrosella.sharing.bundles.leaks import refuse_leaks
from toolrosella.toolkit.hints import Hints

VALUE = "k7Qm2Xw9Lp4Zr8Tb"


@pytest.mark.parametrize(
    ("name", "text", "is_secret"),
    [
        ("db.py", 'connect(user="ann", password="tulip")', True),
        ("db.R", f"api_key <- '{VALUE}'", True),
        ("db.py", f'os.environ["SERVICE_TOKEN"] = "{VALUE}"', True),
        ("run.sh", "export PGPASSWORD=tulip77\n", True),
        ("run.sh", "psql postgres://ann:tulip77@db/lab", True),
        ("lab.yaml", "db:\n  password: tulip77\n", True),
        ("qc.ipynb", '"source": ["password = \\"tulip77\\"\\n"]', True),
        ("get.py", f"login('ghp_{VALUE * 3}')", True),
        ("db.py", 'password = os.environ["DB_PASSWORD"]\nconnect(password=password)', False),
        ("db.py", 'token = "IDENTIFIER"\napi_key = "<your key 1234567>"\nhigh_pass = "butterworth"', False),
        ("run.sh", "export PGPASSWORD=$1\ngit clone https://ann:${TOKEN}@host/lab http://host:8080/a@b", False),
    ],
)
def test_what_counts_as_a_secret_in_a_file(converted, tmp_path, name, text, is_secret):
    files = {f"source/{name}": write(tmp_path, {name: text}) / name}
    if is_secret:
        with pytest.raises(ToolRosellaError, match=rf"{name} \(line"):
            refuse_leaks(converted("optics"), files, [])
    else:
        assert refuse_leaks(converted("optics"), files, []) is None


def test_an_export_is_refused_until_its_secrets_are_gone_or_vouched_for(tmp_path):
    files = {"kinetics/__init__.py": KINETICS, "fetch.sh": f"API_KEY={VALUE}", "kaggle.json": "", ".kube/config": ""}
    store, hints = Store(tmp_path / "store"), Hints(env={"LAB_TOKEN": VALUE, "UNITS": "metric"})
    convert(write(tmp_path / "kinetics", files), store=store, hints=hints)
    with pytest.raises(ToolRosellaError, match=r"LAB_TOKEN .*, fetch\.sh \(line 1\)\.") as refusal:
        export("kinetics", output=tmp_path / "out/", store=store)
    assert VALUE not in str(refusal.value)
    assert list(tmp_path.rglob("*.toolkit.tar.gz")) == []
    with tarfile.open(export("kinetics", output=tmp_path, store=store, not_secret=["LAB_TOKEN", "*.sh"]).path) as tar:
        assert {Path(name).name for name in tar.getnames() if "/source/" in name} == {"__init__.py", "fetch.sh"}
