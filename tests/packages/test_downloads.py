"""Grants of hosts, against servers on loopback that the tests start."""

import socket
import sys
from dataclasses import replace

import pytest
from support.index import write_files
from support.loopback import Response, serving
from support.machine import all_backends

from toolrosella import sandbox
from toolrosella.api import Policy, Store, call, convert, export, install, verify
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.packages import web
from toolrosella.packages.downloads import certificates, fetching, hosts, kept, terms
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints

pytestmark = pytest.mark.skipif(not sandbox.can_trap(), reason="hosts cannot be granted here")
FETCH = """
import socket, sys, urllib.parse, urllib.request
for url in sys.argv[1:]:
    try:
        if url.startswith("direct:"):
            socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 5)
        print(urllib.request.urlopen(url).read().decode())
    except OSError as error:
        print("failed:", error)
"""
LIBRARY = '''from urllib.request import urlopen


def depth(lake):
    """
    >>> depth("baikal")
    1642
    """
    return int(urlopen("URL/moved/" + lake).read())
'''
README = '```python\nimport lakes, urllib.request\nlakes.depth("baikal")\nurllib.request.urlopen("https://maps.invalid")\n```'
MODEL = '''import json
from huggingface_hub import hf_hub_download


def shape(weight):
    """
    >>> shape("embeddings.word_embeddings.weight")
    [30522, 384]
    """
    with open(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors"), "rb") as file:
        return json.loads(file.read(int.from_bytes(file.read(8), "little")))[weight]["shape"]
'''


class Lakes:
    def __init__(self):
        self.depths, self.asked = {"baikal": "1642", "tahoe": "501"}, []

    def __call__(self, request):
        self.asked.append(request.path)
        if request.path.startswith("/moved/"):
            return Response("", 302, {"location": f"{request.path.removeprefix('/moved')}?until={len(self.asked)}"})
        return Response(self.depths[request.path[1:]])


@pytest.fixture(params=all_backends())
def fetch(request, tmp_path):
    def run(*urls, **more):
        confinement = sandbox.Confinement(tmp_path, read=sandbox.own_python(), limits=sandbox.Limits(seconds=120))
        done = sandbox.run([sys.executable, "-c", FETCH, *urls], replace(confinement, backend=request.param, **more))
        assert not done.stderr
        return done.stdout.splitlines()

    return run


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "10.1.2.3", "169.254.0.9", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fd00::1"]
)
def test_a_private_address_must_be_named(address):
    named = hosts.checked(f"[{address}]:8080" if ":" in address else f"{address}:8080")
    assert hosts.may_reach(address, 8080, named) and not hosts.may_reach(address, 8081, named)
    assert not hosts.is_worth_offering(named[0])


def test_a_private_address_is_known_in_other_spellings():
    assert not any(hosts.may_reach(each, 443, ()) for each in ("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"))
    assert hosts.may_reach("93.184.216.34", 443, ())


@pytest.mark.parametrize("text", ["https://data.invalid/x", "*.invalid", "me@data.invalid", "data.invalid:99999", ""])
def test_what_is_no_host_is_refused(text):
    with pytest.raises(UsageError, match="is not a host"):
        Policy(hosts=[text])


def test_a_grant_that_cannot_be_enforced_is_refused(tmp_path):
    with pytest.raises(UsageError, match="there is no sandbox"):
        convert(tmp_path, hosts=["data.invalid"], sandbox=False, store=Store(tmp_path / "home"))


def test_only_the_granted_host_is_reached_and_only_through_the_proxy(fetch, tmp_path, monkeypatch):
    trusting = web.tls_context()
    trusting.load_verify_locations(certificates.authority())
    monkeypatch.setattr(fetching, "_tls_context", lambda: trusting)
    toolkit, other = Toolkit(tmp_path, tmp_path), Lakes()
    with serving(Lakes(), certificates.context_for("127.0.0.1")) as url, serving(other) as elsewhere:
        by_name = elsewhere.replace("127.0.0.1", "localhost")
        proxy = terms.proxy_for(toolkit, (hosts.host_of(url), hosts.host_of(by_name)), True, keeps=True)
        urls = [f"{url}/moved/baikal", f"{elsewhere}/tahoe", f"{by_name}/tahoe", f"direct:{elsewhere}"]
        granted, ungranted, private, direct = fetch(*urls, proxy=proxy)
    assert (granted, other.asked) == ("1642", [])
    assert f"needs --host {hosts.host_of(elsewhere)}" in ungranted and "has a private address" in private
    assert "refused" in direct or "unreachable" in direct
    again, new = fetch(urls[0], f"{url}/tahoe", proxy=terms.proxy_for(toolkit, (), True))
    assert again == "1642" and "needs --host" in new


def test_with_no_grant_the_names_that_code_looks_up_are_noted(fetch):
    noted = []
    assert fetch("https://data.invalid/x", notes_lookup=noted.append)[0].startswith("failed")
    assert set(noted) == {"data.invalid"}


def test_downloads_are_kept_for_receipts_and_calls_and_a_bundle_fetches_them_again(tmp_path):
    lakes, store, elsewhere = Lakes(), Store(tmp_path / "home"), Store(tmp_path / "elsewhere")
    with serving(lakes) as url:
        files = {"lakes/__init__.py": LIBRARY.replace("URL", url), "README.md": README}
        source, host = write_files(tmp_path / "lakes", files), hosts.host_of(url)
        conversion = convert(source, store=store, hosts=[host], hints=Hints(python=f"3.{sys.version_info.minor}"))
        assert (conversion.tools["reproduced"], conversion.hosts_asked) == (1, ["maps.invalid"])
        asked = len(lakes.asked)
        assert verify("lakes", store=store).held > 0
        assert call("lakes", "depth", {"lake": "baikal"}, store=store)["result"] == 1642
        assert f"--host {host}" in call("lakes", "depth", {"lake": "tahoe"}, store=store)["error"]["message"]
        assert len(lakes.asked) == asked

        lakes.depths["baikal"] = "1643"
        assert call("lakes", "depth", {"lake": "baikal"}, policy=Policy(hosts=[host]), store=store)["result"] == 1643
        bundle = export("lakes", output=tmp_path, store=store).path
        with pytest.raises(ToolRosellaError, match=f"--host {host}"):
            install(bundle, store=elsewhere)
        with pytest.raises(ToolRosellaError, match="its hash differs"):
            install(bundle, store=elsewhere, hosts=[host])
        lakes.depths["baikal"] = "1642"
        assert install(bundle, store=elsewhere, hosts=[host]).tools["reproduced"] == 1


@pytest.mark.slow
def test_a_model_from_hugging_face_is_kept_and_its_receipt_replays_with_no_grant(tmp_path):
    source = write_files(tmp_path / "words", {"words/__init__.py": MODEL, "requirements.txt": "huggingface-hub"})
    # A mirror that answers for the hub has a private address, which the user must name.
    store, granted = Store(tmp_path / "home"), ["huggingface.co", socket.gethostbyname("huggingface.co")]
    conversion = convert(source, store=store, hosts=granted)
    while conversion.hosts_asked:  # the hub redirects to its storage
        conversion = convert(source, store=store, hosts=(granted := granted + conversion.hosts_asked))
    assert conversion.tools["confirmed"] == 1, conversion
    assert max(each.size for each in kept.downloads_of(store.open("words")).kept) > 10e6
    assert verify("words", store=store).held > 0
