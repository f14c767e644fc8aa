"""Build files, Maven repositories, and builds that fail."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.maven import needs, pom, published, tree

from toolrosella.adapters.java import gradle, layout
from toolrosella.adapters.java.adapter import ADAPTER
from toolrosella.adapters.java.declared import read_declared
from toolrosella.adapters.java.jars import loose_classes, packages_in
from toolrosella.convert.conversion import convert

HALF = "package lab; public class Half { public static double of(double x) { return x / 2; } }"
SNIPPET = "```java\nHalf.of(3);\n```\n"


def test_no_jar_is_swapped_or_dropped_unseen_however_deep_it_lies(tmp_path, store, monkeypatch):
    files = published("top", needs("fast", "8.6"), needs("gone")) | published("fast", version="8.5")
    empty_jar = b"PK\x05\x06" + bytes(18)
    folder = tree(tmp_path / "m2", {name: empty_jar if name.endswith(".jar") else text for name, text in files.items()})
    monkeypatch.setenv("TOOLROSELLA_MAVEN", folder.as_uri())
    files = {"pom.xml": pom("deep", needs("top")), "src/main/java/lab/Half.java": HALF, "README.md": SNIPPET}
    conversion = convert(tree(tmp_path / "deep", files), name="swapped-java", store=store)
    manifest = store.open("swapped-java").manifest
    said = ["Used g:fast:8.5 for g:fast:8.6.", "g:gone:1 could not be fetched, and was left out."]
    assert manifest.substitutes == conversion.notes == said
    assert all(said[0] in tool.description for tool in manifest.tools)


def test_modules_inherit_from_their_parent(tmp_path):
    managed = f"<dependencyManagement><dependencies>{needs('units', '${units}')}</dependencies></dependencyManagement>"
    properties = "<properties><units>4.2</units><maven.compiler.release>21</maven.compiler.release></properties>"
    parent = "<parent><groupId>g</groupId><artifactId>all</artifactId><version>1</version></parent>"
    files = {
        "pom.xml": ("<?xml version='1.0' encoding='UTF-16'?>\r\n" + pom("all", more=properties + managed)).encode(
            "utf-16"
        ),
        "core/pom.xml": pom("core", needs("units", ""), more=parent + "<name>Caf&eacute;</name>"),
        "broken/pom.xml": "<project>",
    }
    declared = read_declared(tree(tmp_path, files), list(files), lambda artifact: "")
    assert (declared.name, declared.java, list(map(str, declared.dependencies))) == ("all", 21, ["g:units:4.2"])
    assert declared.faults[0].startswith("broken/pom.xml is not valid XML")


def test_gradle_s_usual_declarations_are_read():
    script = """
        def v = '3.6'
        implementation "g:one:$v"
        api group: 'g', name: 'two', version: '2'
        // implementation 'g:old:1'
        testImplementation(platform("g:bom:5"))
        testImplementation("g:three")
        implementation(libs.four.core)
    """
    catalog = '[versions]\nfour = "4"\n[libraries]\nfour-core = { module = "g:four", version.ref = "four" }'
    found = [(str(each), each.scope) for each in gradle.dependencies(script, {}, catalog)]
    assert found == [("g:one:3.6", ""), ("g:two:2", ""), ("g:bom:5", "import"), ("g:three", "test"), ("g:four:4", "")]


@pytest.mark.parametrize(
    ("file", "role"),
    [
        ("src/main/java/com/example/test/A.java", "main"),
        ("src/com/example/A.java", "main"),
        ("core/src/test/java/A.java", "test"),
        ("lab-examples/src/main/java/A.java", "example"),
        ("src/main/java/module-info.java", "other"),
        ("org/lab/external/A.java", "main"),
        ("external/org/lab/A.java", "other"),
        ("target/A.java", "other"),
    ],
)
def test_a_file_s_place_gives_its_role(file, role):
    assert layout.role_of(file) == role


def test_java_counts_beside_any_amount_of_python_unless_it_only_supports_that(tmp_path):
    python = {f"lab/m{number}.py": "" for number in range(40)}
    assert not ADAPTER.applies(tree(tmp_path, python | {"tools/Half.java": HALF}))
    assert ADAPTER.applies(tree(tmp_path, {"java/Half.java": HALF}))


def test_class_files_without_sources_are_a_library(tmp_path):
    files = {"Half.java": HALF, "Half.class": "stale", "Gone.class": "stale", "g/plots/Plot.class": "code"}
    context = SimpleNamespace(toolkit=SimpleNamespace(folder=tmp_path, source=tree(tmp_path / "source", files)))
    assert packages_in(tmp_path / jar for jar in loose_classes(context, list(files))) == {"g.plots"}


def test_a_failed_build_shows_the_first_error(tmp_path, store):
    files = {
        "pom.xml": pom("bad"),
        "src/main/java/lab/Half.java": HALF,
        "src/main/java/lab/Bad.java": "class Bad {\nint n = 1.5; }",
    }
    failure = convert(tree(tmp_path, files), name="bad-java", store=store).failure
    assert failure.kind == "build_error" and failure.hint
    assert failure.message.startswith("src/main/java/lab/Bad.java:2: error: incompatible types")


def test_without_a_library_or_junit_the_rest_is_still_served(tmp_path, store, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_MAVEN", (tmp_path / "empty").as_uri())
    annotated = HALF.replace("public class", "import g.plots.Pure; @Pure public class")
    test = "import static org.junit.Assert.*; public class HalfTest { @org.junit.Test public void halves() {"
    files = {
        "build.gradle": "dependencies { implementation 'g:plots:1' }",
        "src/main/java/lab/Half.java": f"// caf\xe9\r\n{annotated}".encode("cp1252"),
        "src/main/java/lab/Chart.java": "package lab; public class Chart extends g.plots.Plot {}",
        "src/test/java/HalfTest.java": f'{test} assertEquals("half", 1.5, lab.Half.of(3), 0.0); }} }}',
    }
    conversion = convert(tree(tmp_path, files), name="partial-java", store=store)
    assert (conversion.tools["confirmed"], conversion.failure) == (1, None)
    assert any("g:plots:1 could not be fetched" in problem.message for problem in conversion.problems)


@pytest.mark.slow
def test_a_jdk_comes_from_conda_forge_when_the_machine_s_will_not_do(tmp_path, store, monkeypatch):
    monkeypatch.setattr("toolrosella.adapters.java.toolchain._on_machine", lambda oldest: None)
    conversion = convert(tree(tmp_path, {"Half.java": HALF, "README.md": SNIPPET}), name="conda-java", store=store)
    assert conversion.tools["reproduced"] == 1
    assert (store.open("conda-java").folder / "jdk.lock.json").exists()


@pytest.mark.slow
def test_maven_itself_makes_generated_sources(tmp_path, store):
    plugins = Path("/usr/share/maven-repo/org/apache/maven/plugins")
    if not (plugins / "maven-resources-plugin").exists() or not shutil.which("mvn"):
        pytest.skip("needs Debian's maven and libmaven-resources-plugin-java")
    version = max(path.name for path in (plugins / "maven-resources-plugin").iterdir())
    plugin = f"""<plugin><artifactId>maven-resources-plugin</artifactId><version>{version}</version>
      <executions><execution><phase>generate-sources</phase><goals><goal>copy-resources</goal></goals>
        <configuration>
          <outputDirectory>target/generated-sources/made</outputDirectory>
          <resources><resource><directory>templates/resources</directory></resource></resources>
        </configuration>
      </execution></executions></plugin>"""
    files = {
        "pom.xml": pom("made", more=f"<build><plugins>{plugin}</plugins></build>"),
        "templates/resources/lab/Two.java": "package lab; class Two { static int VALUE = 2; }",
        "src/main/java/lab/Half.java": HALF.replace("/ 2", "/ Two.VALUE"),
        "README.md": SNIPPET,
    }
    assert convert(tree(tmp_path, files), name="generated-java", store=store).tools["reproduced"] == 1
