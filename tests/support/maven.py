"""Made-up Maven projects and repositories."""


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return root


def needs(name, version="1", more=""):
    coordinates = f"<groupId>g</groupId><artifactId>{name}</artifactId><version>{version}</version>"
    return f"<dependency>{coordinates}{more}</dependency>"


def pom(name, *dependencies, more=""):
    own = f"<modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>{name}</artifactId><version>1</version>"
    return f"<project>{own}{more}<dependencies>{''.join(dependencies)}</dependencies></project>"


def published(name, *dependencies, version="1", more=""):
    stem = f"g/{name}/{version}/{name}-{version}"
    return {f"{stem}.pom": pom(name, *dependencies, more=more), f"{stem}.jar": f"{name} {version}"}
