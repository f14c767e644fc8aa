"""Which JARs a project gets from Maven repositories."""

import base64
import hashlib
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from support.index import Builder
from support.loopback import Response, files_in, serving
from support.maven import needs, pom, published, tree

from toolrosella.adapters.java import engine, settings
from toolrosella.adapters.java.analysis import analyze
from toolrosella.adapters.java.downloads import Downloads
from toolrosella.adapters.java.jars import gather
from toolrosella.adapters.java.maven import Artifact
from toolrosella.repository import about
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.hints import Hints


def managing(*dependencies):
    return f"<dependencyManagement><dependencies>{''.join(dependencies)}</dependencies></dependencyManagement>"


def releases(name, *versions):
    listing = "".join(f"<version>{version}</version>" for version in versions)
    files = {
        f"g/{name}/maven-metadata.xml": f"<metadata><versioning><versions>{listing}</versions></versioning></metadata>"
    }
    return files | {path: text for version in versions for path, text in published(name, version=version).items()}


@pytest.fixture
def builder(tmp_path, store):
    return Builder(tmp_path, store.cache)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts files, with their checksums, on the only repository, which forbids what it lacks."""

    def put(files):
        sums = {f"{name}.sha1": hashlib.sha1(text.encode()).hexdigest() for name, text in files.items()}
        return tree(tmp_path / "served", files | sums)

    with serving(files_in(tmp_path.parent, missing=403)) as url:
        # The cache outlives the test, and a port may come again.
        monkeypatch.setenv("TOOLROSELLA_MAVEN", f"{url}/{tmp_path.name}/served")
        yield put


@pytest.fixture
def gathered(builder):
    def jars_of(files):
        context = builder.context(files | {"src/main/java/A.java": "class A {}"})
        *_, jars = gather(context, analyze(context, Hints()), Hints(), list(about.source_files(context.toolkit.source)))
        main, test = ([(context.toolkit.folder / jar).read_text() for jar in each] for each in (jars.main, jars.test))
        return SimpleNamespace(
            main=main, test=test, swaps=jars.swaps, absent=list(map(str, jars.absent)), unread=jars.unread
        )

    return jars_of


def test_a_project_is_resolved_by_maven_s_rules(publish, gathered):
    excluding = "<exclusions><exclusion><groupId>g</groupId><artifactId>unwanted</artifactId></exclusion></exclusions>"
    only_tests, optional = needs("tests", more="<scope>test</scope>"), needs("extra", more="<optional>true</optional>")
    moved = "<distributionManagement><relocation><artifactId>new</artifactId></relocation></distributionManagement>"
    files = published("top", needs("middle", more=excluding), needs("shared"), only_tests, optional, needs("core"))
    files |= published("middle", needs("shared", "2"), needs("unwanted"), needs("gone"), needs("managed"))
    files |= releases("shared", "1", "2") | releases("managed", "1", "2") | releases("ranged", "1.2", "3.0")
    files |= {"g/old/1/old-1.pom": pom("old", more=moved)}
    publish(
        files | {path: text for name in ("new", "unwanted", "tests", "extra") for path, text in published(name).items()}
    )
    parent = "<parent><groupId>g</groupId><artifactId>all</artifactId><version>1</version></parent>"
    profile = f"<profiles><profile><activation><jdk>[9,)</jdk></activation><dependencies>{needs('old')}</dependencies>"
    asked = needs("top"), needs("ranged", "[1.0,2.0)"), only_tests, needs("..", ".."), needs("shared2", "[5,6)")
    found = gathered(
        {
            "pom.xml": pom("all", more="<packaging>pom</packaging>" + managing(needs("managed", "2"))),
            "core/pom.xml": pom("core", *asked, more=f"{parent}{profile}</profile></profiles>"),
        }
    )
    assert found.main == ["top 1", "middle 1", "managed 2", "shared 1", "ranged 1.2", "new 1"]
    assert (found.test, found.swaps, found.unread) == (["tests 1"], [], [])
    assert sorted(found.absent) == ["g:..:..", "g:gone:1", "g:shared2:[5,6)"]


def test_gradle_takes_the_highest_version_and_a_new_release_is_seen(publish, gathered):
    files = published("top", needs("shared", "2")) | releases("shared", "1", "2") | releases("listed", "1", "2")
    files |= releases("open", "1", "2") | {"g/bom/1/bom-1.pom": pom("bom", more=managing(needs("listed")))}
    publish(files | releases("ranged", "1.2", "3.0"))
    named = ("'g:shared:1'", "'g:top:1'", "'g:ranged:1.+'", "platform('g:bom:1')", "'g:listed'", "'g:open'")
    script = {"build.gradle": "".join(f"implementation {each}\n" for each in named)}
    found = gathered(script)
    assert sorted(found.main) == ["listed 1", "open 2", "ranged 1.2", "shared 2", "top 1"]
    assert found.swaps == ["Used g:open:2 for g:open."]
    publish(releases("ranged", "1.2", "1.10", "3.0"))
    assert "ranged 1.10" in gathered(script).main


def test_a_stand_in_brings_what_it_needs_and_a_lost_parent_is_named(tmp_path, monkeypatch, gathered):
    files = published("fast", needs("base"), version="8.5") | published("fast", version="9.0") | published("base")
    monkeypatch.setenv("TOOLROSELLA_MAVEN", tree(tmp_path / "m2", files).as_uri())
    parent = "<parent><groupId>g</groupId><artifactId>lost</artifactId><version>1</version></parent>"
    found = gathered({"pom.xml": pom("own", needs("fast-core", "8.6"), more=parent)})
    assert (sorted(found.main), found.swaps) == (["base 1", "fast 8.5"], ["Used g:fast:8.5 for g:fast-core:8.6."])
    assert found.unread == [Artifact("g", "own", "1")]


def test_a_download_must_match_its_checksum(publish, builder):
    tree(publish(published("top")), {"g/top/1/top-1.jar": "swapped"})
    with pytest.raises(StageError, match=r"top-1\.jar does not match its checksum"):
        Downloads(builder.context({"A.java": ""}), []).file(Artifact("g", "top", "1"), "jar")


def test_the_mirror_in_maven_s_settings_is_asked_with_its_login(builder, tmp_path, monkeypatch):
    served, login = files_in(tree(tmp_path / "served", published("mirrored"))), base64.b64encode(b"ada:p@ss").decode()
    with serving(lambda it: served(it) if login in it.headers.get("authorization", "") else Response("", 401)) as url:
        mirrors = "<mirror><mirrorOf>*,!central</mirrorOf><url>file:///other</url></mirror>"
        mirrors += f"<mirror><id>lab</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror>"
        server = "<server><id>lab</id><username>ada</username><password>${env.WORD}</password></server>"
        text = f"<settings xmlns='x'><mirrors>{mirrors}</mirrors><servers>{server}</servers></settings>"
        monkeypatch.setenv("HOME", str(tree(tmp_path / "home", {".m2/settings.xml": text})))
        monkeypatch.setenv("WORD", "p@ss")
        monkeypatch.delenv("TOOLROSELLA_MAVEN")
        assert settings.CENTRAL not in settings.addresses()
        jar = Downloads(builder.context({"A.java": ""}), []).file(Artifact("g", "mirrored", "1"), "jar")
    assert jar.read_text() == "mirrored 1"


def test_maven_itself_comes_from_the_repository_if_the_machine_has_none(builder, gathered, tmp_path, monkeypatch):
    folder, context = tree(tmp_path / "m2", published("top")), builder.context({"A.java": ""})
    monkeypatch.setenv("TOOLROSELLA_MAVEN", folder.as_uri())
    libraries, which = engine.libraries(context, Downloads(context, [])), shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "mvn" else which(name, **more))
    monkeypatch.setenv("TOOLROSELLA_CONDA_CHANNEL", (tmp_path / "no-channel").as_uri())
    archive = folder / "org/apache/maven/apache-maven/3.9.9/apache-maven-3.9.9-bin.zip"
    archive.parent.mkdir(parents=True)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("apache-maven-3.9.9/bin/mvn", "")
        for jar in libraries:
            name = "maven-resolver-provider-3.9.9.jar" if "resolver-provider" in jar.name else jar.name
            packed.write(jar, f"apache-maven-3.9.9/lib/{name}")
    assert gathered({"pom.xml": pom("own", needs("top"))}).main == ["top 1"]
