"""Tools that need the network or a secret are marked, verified and usable once granted."""

import pytest
from support.loopback import Response, serving
from support.machine import scenes

TOKEN = "canary-token"
GRANTS = ("--network", "--secret", "SKY_TOKEN")


@pytest.fixture
def archive(scene):
    """Its address, and the paths that it was asked for."""
    asked = []

    def answer(request):
        asked.append(request.path)
        if request.headers.get("authorization") != TOKEN:
            return Response("who are you?", 401)
        return Response({"/stars/vega": 0.03, "/stars/deneb": 1.25, "/extinction": {"V": 3.1, "B": 4.1}}[request.path])

    scene.env |= {"SKY_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    with serving(answer) as url:
        yield url, asked


def statuses(scene):
    return {tool["target"].partition(".")[2]: tool["status"] for tool in scene.cli("tools", "skyquery", "--all")}


@scenes()
def test_without_the_grant_it_says_what_is_needed(scene, archive):
    url, asked = archive
    conversion = scene.convert("skyquery", archive=url)
    assert "--network" in str(conversion["problems"])
    assert (statuses(scene)["flux_ratio"], statuses(scene)["magnitude"]) == ("confirmed", "untested")
    assert "--network" in scene.call("skyquery.magnitude", {"star": "deneb"})["error"]["message"]
    assert asked == []


@scenes(("root", "bubblewrap"))
def test_with_the_grant_it_is_verified_and_usable(scene, archive):
    url, asked = archive
    scene.convert("skyquery", *GRANTS, archive=url)
    assert {statuses(scene)[name] for name in ("magnitude", "extinction")} == {"confirmed"}
    assert scene.stored(TOKEN) == []
    asked.clear()
    star = ("skyquery.magnitude", {"star": "deneb"})
    assert scene.call(*star)["error"]["type"] == "NotAllowed"
    assert asked == []
    assert "401" in scene.call(*star, "--network")["error"]["message"]
    assert scene.call(*star, *GRANTS)["result"] == 1.25
    for _ in range(2):
        assert scene.call("skyquery.extinction", {"band": "B"}, *GRANTS)["result"] == 4.1
    assert asked.count("/extinction") == 1  # the download was kept
