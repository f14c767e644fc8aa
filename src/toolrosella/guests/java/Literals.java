package toolrosella;

import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;

/** The values of evidence as JSON arguments. */
final class Literals {

    private static final int MAX_ITEMS = 5000,
        MAX_FILE_BYTES = 16 << 20;

    /** The text of a lambda. */
    record Code(String text) {}

    /** Written as a reference to a step, and read by Arguments as the object itself. */
    private record Made(int step, Object value) {}

    private final Library library;
    private final Map<Object, Recorder.History> histories;
    private final Path output;
    private int items;

    Literals(Library library, Map<Object, Recorder.History> histories, Path output) {
        this.library = library;
        this.histories = histories;
        this.output = output;
    }

    static String stepName(int id) {
        return "v" + (id + 1);
    }

    /** The calls that the arguments come from are added to `needs`. Throws a Fault if they cannot be written. */
    Map<String, Object> arguments(
        Library.Target target,
        Executable called,
        Map<String, Object> values,
        Set<Integer> needs
    ) throws Exception {
        items = 0;
        var args = Json.object();
        for (Parameter parameter : called.getParameters()) {
            args.put(parameter.getName(), write(values.get(parameter.getName()), parameter.getType(), needs));
        }
        if (!reaches(target, called, args)) {
            for (Parameter parameter : called.getParameters()) {
                args.compute(parameter.getName(), (name, json) ->
                    json instanceof Made || (json instanceof Map<?, ?> map && map.containsKey("$kind"))
                        ? json
                        : typed(json, parameter.getType())
                );
            }
        }
        Map<String, Object> all = values.containsKey("self")
            ? Json.object("self", write(values.get("self"), target.owner(), needs, true))
            : Json.object();
        all.putAll(byName(called, args));
        return Json.map(resolved(all, false));
    }

    private static Map<String, Object> byName(Executable called, Map<String, Object> args) {
        return Calls.hasNames(called) ? args : Json.object("args", new ArrayList<>(args.values()));
    }

    /** Whether the worker would choose the overload that the authors called. */
    private boolean reaches(Library.Target target, Executable called, Map<String, Object> args) throws Exception {
        if (target.overloads().size() == 1) return true;
        var scope = new Arguments.Scope(
            library,
            Map.of(),
            new Tables(need -> Json.object("error", Json.object("type", "InvalidArguments"))),
            new ArrayList<>()
        );
        try {
            Executable chosen = Calls.choose(target, Json.map(resolved(byName(called, args), true)), true, scope);
            return called.isSynthetic() || Arrays.equals(chosen.getParameterTypes(), called.getParameterTypes());
        } catch (Fault none) {
            return false;
        }
    }

    private static Object resolved(Object json, boolean live) {
        if (json instanceof Made made) {
            return live ? new Arguments.Live(made.value()) : Json.object("$step", stepName(made.step()));
        }
        if (json instanceof List<?> list) {
            return list
                .stream()
                .map(item -> resolved(item, live))
                .toList();
        }
        if (!(json instanceof Map<?, ?> map)) return json;
        var copy = Json.object();
        map.forEach((key, item) -> copy.put((String) key, resolved(item, live)));
        return copy;
    }

    private static Object typed(Object json, Class<?> type) {
        return Json.object("$kind", "typed", "type", Library.nameOf(type), "value", json);
    }

    private Object write(Object value, Class<?> wanted, Set<Integer> needs) throws Exception {
        return write(value, wanted, needs, false);
    }

    private Object write(Object value, Class<?> wanted, Set<Integer> needs, boolean itself) throws Exception {
        if (++items > MAX_ITEMS) throw unrecordable("Its input has over " + MAX_ITEMS + " items.");
        if (value instanceof Code code) {
            Lambda.implement(code.text(), wanted);
            return Json.object("$kind", "function", "value", code.text());
        }
        if (value == null || value instanceof Boolean) return value;
        Object json = itself && !(value instanceof Enum) ? null : spelled(value, needs);
        if (json == null) return reference(value, wanted, needs);
        if (Texts.typeOf(value) != null) return Texts.canRead(wanted) ? json : typed(json, Texts.typeOf(value));
        // Where the parameter's type does not say what the JSON must become, the argument does.
        boolean isImplied =
            wanted.isPrimitive() ||
            wanted == value.getClass() ||
            wanted.isEnum() ||
            value instanceof Collection ||
            value instanceof Map ||
            value instanceof String ||
            value instanceof Integer ||
            value instanceof Path ||
            (value instanceof Double number && Double.isFinite(number));
        return isImplied
            ? json
            : typed(json, value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass());
    }

    /** Null if it is not plain data. */
    private Object spelled(Object value, Set<Integer> needs) throws Exception {
        Path file = Watch.pathIn(value);
        if (file != null) return Files.isRegularFile(file) && Files.size(file) > 0 ? kept(file) : value.toString();
        if (Texts.typeOf(value) != null) return Texts.write(value);
        if (value instanceof Character letter) return letter.toString();
        if (Results.isScalar(value) || value instanceof Enum || value instanceof char[]) {
            return Results.plainOrNull(value);
        }
        if (!value.getClass().isArray() && !Library.isPlatform(value.getClass())) return null;
        if (value instanceof Map<?, ?> map) {
            var pairs = new ArrayList<>();
            for (var entry : map.entrySet()) {
                pairs.add(
                    Arrays.asList(
                        write(entry.getKey(), Object.class, needs),
                        write(entry.getValue(), Object.class, needs)
                    )
                );
            }
            boolean hasNames = map
                .keySet()
                .stream()
                .allMatch(key -> key instanceof String name && !name.startsWith("$"));
            return hasNames
                ? Json.object(
                      pairs
                          .stream()
                          .flatMap(pair -> Json.list(pair).stream())
                          .toArray()
                  )
                : Json.object("$kind", "dict", "value", pairs);
        }
        List<Object> all = Results.itemsOf(value);
        if (all == null || (all.size() > MAX_ITEMS / 10 && histories.containsKey(value))) return null;
        var written = new ArrayList<>();
        for (Object item : all) {
            written.add(
                write(item, value.getClass().isArray() ? value.getClass().getComponentType() : Object.class, needs)
            );
        }
        return written;
    }

    private Object reference(Object value, Class<?> wanted, Set<Integer> needs) throws IllegalAccessException {
        Recorder.History history = histories.get(value);
        if (history != null) {
            if (!Objects.equals(history.state, new Digest(value).json)) {
                throw unrecordable(
                    "Its " + value.getClass().getSimpleName() + " was changed by code that steps cannot repeat."
                );
            }
            needs.addAll(history.calls);
            return new Made(history.maker, value);
        }
        for (Class<?> owner : List.of(value.getClass(), wanted, java.nio.charset.StandardCharsets.class)) {
            for (Field field : Library.isPublic(owner) ? owner.getFields() : new Field[0]) {
                if (Library.isStatic(field) && field.trySetAccessible() && field.get(null) == value) {
                    return Json.object("$kind", "symbol", "value", Library.nameOf(owner) + "." + field.getName());
                }
            }
        }
        throw unrecordable("It was given a " + value.getClass().getName() + " that no public call made.");
    }

    private String kept(Path file) throws IOException {
        if (Files.size(file) > MAX_FILE_BYTES) {
            throw unrecordable("Its input is over " + (MAX_FILE_BYTES >> 20) + " MiB.");
        }
        byte[] bytes = Files.readAllBytes(file);
        String name = "examples/" + Digest.checksum(bytes).substring(0, 12) + "/" + file.getFileName();
        Files.createDirectories(output.resolve(name).getParent());
        Files.write(output.resolve(name), bytes);
        return name;
    }

    private static Fault unrecordable(String why) {
        return new Fault("Unrecordable", why);
    }
}
