package toolrosella;

import java.lang.annotation.Annotation;
import java.lang.reflect.*;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.stream.*;

/** The runnable parts of an evidence class: its JUnit or TestNG tests, or else its main method. */
final class Cases {

    private static final int MAX_ROWS = 4; // of a parameterized test

    private Cases() {}

    static List<Callable<Object>> of(Class<?> type, Library library) throws Exception {
        var cases = new ArrayList<Callable<Object>>();
        for (Method method : Modifier.isAbstract(type.getModifiers()) ? List.<Method>of() : methods(type)) {
            boolean isOldStyle =
                method.getName().startsWith("test") && method.getParameterCount() == 0 && isTestCase(type);
            if (
                annotation(method, "Disabled|Ignore") != null ||
                !(isOldStyle || annotation(method, "(Parameterized|Repeated)?Test") != null)
            ) {
                continue;
            }
            for (Object[] row : rows(method, type)) cases.add(() -> runTest(type, method, row, library));
        }
        if (!cases.isEmpty()) return cases;
        return methods(type)
            .stream()
            .filter(each -> each.getName().equals("main") && Library.isStatic(each) && each.getParameterCount() == 1)
            .<Callable<Object>>map(main -> () -> main.invoke(null, (Object) new String[0]))
            .toList();
    }

    private static boolean isTestCase(Class<?> type) {
        return type != null && (type.getSimpleName().equals("TestCase") || isTestCase(type.getSuperclass()));
    }

    /** A superclass's come first, without those that are overridden. */
    private static List<Method> methods(Class<?> type) {
        if (type == null || Library.isPlatform(type)) return new ArrayList<>();
        List<Method> methods = methods(type.getSuperclass());
        for (Method own : Stream.of(type.getDeclaredMethods())
            .sorted(Comparator.comparing(Method::toString))
            .toList()) {
            methods.removeIf(
                each ->
                    each.getName().equals(own.getName()) &&
                    Arrays.equals(each.getParameterTypes(), own.getParameterTypes())
            );
            if (own.trySetAccessible()) methods.add(own);
        }
        return methods;
    }

    private static Annotation annotation(AnnotatedElement element, String pattern) {
        return Stream.of(element.getAnnotations())
            .filter(each -> each.annotationType().getSimpleName().matches(pattern))
            .findFirst()
            .orElse(null);
    }

    private static Object instance(Class<?> type) throws ReflectiveOperationException {
        Constructor<?> constructor = type.getDeclaredConstructors()[0];
        for (Constructor<?> each : type.getDeclaredConstructors())
            if (each.getParameterCount() == 0) constructor = each;
        constructor.setAccessible(true);
        if (constructor.getParameterCount() == 0) return constructor.newInstance();
        boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
        return constructor.newInstance(isInner ? instance(type.getEnclosingClass()) : "test");
    }

    private static Object runTest(Class<?> type, Method test, Object[] row, Library library) throws Exception {
        Object instance = instance(type);
        for (Field field : type.getDeclaredFields()) {
            if (annotation(field, "TempDir") != null && field.trySetAccessible()) {
                field.set(instance, temporary(field.getType()));
            }
        }
        // Each test gets all of the set-up, so that the calls which make its objects are recorded with it.
        for (String stage : List.of("Before(All|Class)", "Before(Each|Method|Test)?")) {
            for (Method method : methods(type)) {
                boolean isOldStyle = stage.endsWith("?") && method.getName().equals("setUp") && isTestCase(type);
                if (method.getParameterCount() == 0 && (isOldStyle || annotation(method, stage) != null)) {
                    method.invoke(instance);
                }
            }
        }
        Object[] values = Arrays.copyOf(row, test.getParameterCount());
        var arguments = new Arguments(new Arguments.Scope(library, Map.of(), null, new ArrayList<>()), false);
        for (int i = 0; i < values.length; i++) {
            Class<?> wanted = test.getParameterTypes()[i];
            if (i >= row.length) values[i] = temporary(wanted);
            else values[i] = arguments.convert(
                row[i] instanceof String cell && wanted != String.class ? fromCell(cell) : new Arguments.Live(row[i]),
                wanted
            );
        }
        return test.invoke(instance, values);
    }

    private static Object fromCell(String cell) {
        return cell.matches("true|false|-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?")
            ? Json.parse("{\"cell\":" + cell + "}").get("cell")
            : cell;
    }

    private static Object temporary(Class<?> type) throws java.io.IOException {
        java.nio.file.Path folder = Files.createTempDirectory("test");
        return type == java.io.File.class ? folder.toFile() : type.isInstance(folder) ? folder : null;
    }

    private static List<Object[]> rows(Method test, Class<?> type) throws ReflectiveOperationException {
        Annotation source = annotation(test, "(Value|Csv|Method)Source");
        if (source == null) {
            return annotation(test, "ParameterizedTest") == null ? List.<Object[]>of(new Object[0]) : List.of();
        }
        var given = new ArrayList<>();
        for (Method attribute : source.annotationType().getDeclaredMethods()) {
            if (attribute.getReturnType().isArray() && !attribute.getName().equals("nullValues")) {
                given.addAll(Results.itemsOf(attribute.invoke(source)));
            }
        }
        String kind = source.annotationType().getSimpleName();
        Stream<?> rows = given.stream();
        if (kind.equals("CsvSource")) {
            rows = rows.map(line ->
                Stream.of(((String) line).split(","))
                    .map(cell -> cell.strip().replaceAll("^'|'$", ""))
                    .toArray()
            );
        }
        if (kind.equals("MethodSource")) {
            rows = provided(type, given.isEmpty() || given.get(0).equals("") ? test.getName() : (String) given.get(0));
        }
        var found = new ArrayList<Object[]>();
        for (Object row : rows.limit(MAX_ROWS).toList()) found.add(cells(row));
        return found;
    }

    private static Stream<?> provided(Class<?> type, String name) throws ReflectiveOperationException {
        for (Method provider : methods(type)) {
            if (!provider.getName().equals(name) || provider.getParameterCount() > 0) continue;
            Object rows = provider.invoke(Library.isStatic(provider) ? null : instance(type));
            return Parts.sequence(
                rows instanceof BaseStream<?, ?> stream ? stream.iterator() : rows,
                MAX_ROWS
            ).stream();
        }
        return Stream.empty();
    }

    private static Object[] cells(Object row) throws ReflectiveOperationException {
        for (Class<?> face : row == null ? new Class<?>[0] : row.getClass().getInterfaces()) {
            if (face.getSimpleName().equals("Arguments")) return (Object[]) face.getMethod("get").invoke(row);
        }
        return row != null && row.getClass() == Object[].class ? (Object[]) row : new Object[] { row };
    }
}
