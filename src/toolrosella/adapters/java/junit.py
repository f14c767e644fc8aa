"""Stand-ins for JUnit's common names, so that tests still run where its JARs cannot be had."""

from toolrosella.toolkit.model import JsonObject

_MARKS = "BeforeEach AfterEach BeforeAll AfterAll Disabled DisplayName Nested Tag Test io.TempDir"
_OLD_MARKS = "Before After BeforeClass AfterClass Ignore"
_ANNOTATION = (
    "@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) public @interface {} {{{}}}"
)
_VALUE = "String[] value() default {};"
_VALUES = "".join(f"{kind}[] {kind.lower()}s() default {{}};" for kind in ("int", "long", "double", "String"))
_JUPITER = {
    **{f"org.junit.jupiter.api.{name}": _VALUE for name in _MARKS.split()},
    **{f"org.junit.jupiter.params.provider.{name}Source": _VALUE for name in ("Csv", "Method")},
    "org.junit.jupiter.params.provider.ValueSource": _VALUES,
    "org.junit.jupiter.params.ParameterizedTest": 'String name() default "";',
}
_VINTAGE = {
    **{f"org.junit.{name}": _VALUE for name in _OLD_MARKS.split()},
    "org.junit.Test": "Class<?> expected() default Void.class; long timeout() default 0;",
}
_CLASSES = {
    "org.junit.jupiter.api.Assertions": "public class Assertions extends toolrosella.Checks {}",
    "org.junit.jupiter.params.provider.Arguments": (
        "public interface Arguments { Object[] get(); static Arguments of(Object... all) { return () -> all; }"
        " static Arguments arguments(Object... all) { return of(all); } }"
    ),
    "org.junit.Assert": "public class Assert extends toolrosella.Checks.MessageFirst {}",
    "junit.framework.TestCase": (
        "public abstract class TestCase extends toolrosella.Checks.MessageFirst { public TestCase(String... name) {}"
        " protected void setUp() throws Exception {} protected void tearDown() throws Exception {} }"
    ),
}


def stand_ins(present: set[str]) -> list[JsonObject]:
    """Sources for the tracer, for each package that is not among those `present`."""
    annotations = {
        name: _ANNOTATION.format(name.rpartition(".")[2], body) for name, body in (_JUPITER | _VINTAGE).items()
    }
    named = ((*name.rpartition("."), code) for name, code in (annotations | _CLASSES).items())
    return [
        {"file": f"{package}.{name}", "name": f"{name}.java", "code": f"package {package}; {code}"}
        for package, _, name, code in named
        if package not in present
    ]
