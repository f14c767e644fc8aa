package toolrosella;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;

/** What one call does, from just before it to just after. The tracer and the worker watch calls in the same way. */
final class Watch {

    private static final int MAX_FILES = 2000,
        MAX_PRINTED = 1 << 20;
    private static final ByteArrayOutputStream PRINTED = new ByteArrayOutputStream();

    private final Map<String, Object> arguments;
    private final Map<Path, String> stamps;
    private final long began;
    final Map<String, Digest> before = new LinkedHashMap<>(),
        after = new LinkedHashMap<>();
    final Set<String> changed = new LinkedHashSet<>(),
        outputs = new LinkedHashSet<>();
    Map<String, Object> witness, effects;

    /** `arguments` has `self` too. */
    Watch(Map<String, Object> arguments) throws IOException {
        this.arguments = arguments;
        arguments.forEach((name, value) -> before.put(name, new Digest(value)));
        stamps = stamps();
        System.out.flush();
        PRINTED.reset();
        began = System.nanoTime();
    }

    /** From now on, note what is printed as well as passing it to `out`. */
    static void listen(OutputStream out) {
        System.setOut(
            new PrintStream(
                new FilterOutputStream(out) {
                    @Override
                    public void write(byte[] bytes, int start, int length) throws IOException {
                        if (PRINTED.size() < MAX_PRINTED) PRINTED.write(bytes, start, length);
                        out.write(bytes, start, length);
                    }
                },
                true
            )
        );
    }

    static Path pathIn(Object value) {
        try {
            boolean may =
                value instanceof File ||
                value instanceof Path ||
                (value instanceof String text && !text.isBlank() && text.length() < 1000);
            return may ? Path.of(value.toString()).toAbsolutePath().normalize() : null;
        } catch (InvalidPathException notPath) {
            return null;
        }
    }

    void end(Object result) throws IOException {
        double seconds = (System.nanoTime() - began) / 1e9;
        System.out.flush();
        var states = Json.object();
        var gaps = new TreeSet<String>();
        arguments.forEach((name, value) -> {
            after.put(name, new Digest(value));
            if (!Objects.equals(before.get(name).json, after.get(name).json) && changed.add(name)) {
                states.put(name, after.get(name).json);
                gaps.addAll(after.get(name).gaps);
            }
        });
        Map<String, Object> files = writtenFiles();
        var digest = new Digest(result);
        gaps.addAll(digest.gaps);
        Object value = digest.json;
        String empty = whyVoid(result, value),
            printed = PRINTED.toString();
        if (!empty.isEmpty() && !printed.isBlank() && states.isEmpty() && files.isEmpty()) {
            var stream = new ByteArrayInputStream(PRINTED.toByteArray());
            states.put("stdout", FirstEdition.WANTED ? FirstEdition.ofText(printed) : Contents.read(stream));
            if (PRINTED.size() >= MAX_PRINTED) gaps.add("the end of what it printed");
        }
        witness = Json.object(
            "edition", FirstEdition.WANTED ? 1 : 2,
            "value", value,
            "printed", printed.substring(0, Math.min(printed.length(), 20_000)),
            "partial", gaps,
            "changed", states,
            "files", files,
            "plain", plain(result),
            "void", states.isEmpty() && files.isEmpty() ? empty : ""
        );
        effects = Json.object(
            "observed", true,
            "writes", !files.isEmpty(),
            "mutates", !changed.isEmpty(),
            "outputs", outputs,
            "seconds", seconds
        );
    }

    private Map<String, Object> writtenFiles() throws IOException {
        var files = Json.object();
        for (var stamp : stamps().entrySet()) {
            Path file = stamp.getKey();
            if (stamp.getValue().equals(stamps.get(file))) continue;
            String label = file.getFileName().toString();
            while (files.containsKey(label) && !FirstEdition.WANTED) label += "'";
            files.put(label, FirstEdition.WANTED ? FirstEdition.ofFile(file) : Contents.of(file));
            arguments.forEach((name, value) -> {
                if (file.equals(pathIn(value))) outputs.add(name);
            });
        }
        return files;
    }

    private Map<Path, String> stamps() throws IOException {
        var stamps = new TreeMap<Path, String>();
        Path here = Path.of("").toAbsolutePath();
        try (
            Stream<Path> inside = Files.walk(here, 4)
                .filter(path -> !here.relativize(path).toString().startsWith("."))
                .limit(MAX_FILES)
        ) {
            Stream.concat(inside, arguments.values().stream().map(Watch::pathIn).filter(Objects::nonNull)).forEach(
                path -> {
                    File file = path.toFile();
                    if (file.isFile() && file.length() > 0) stamps.put(path, file.length() + " " + file.lastModified());
                }
            );
        }
        return stamps;
    }

    private String whyVoid(Object result, Object digest) {
        if (result instanceof Throwable) return "It returned an error.";
        if (digest == null || "".equals(digest) || List.of().equals(digest) || "NaN".equals(String.valueOf(digest))) {
            return "It returned nothing, or an empty value.";
        }
        boolean isOpaque =
            digest instanceof Map<?, ?> map
                ? Map.of().equals(map.get("fields"))
                : !Results.isScalar(result) && String.valueOf(digest).matches("<\\w+>");
        if (isOpaque) return "It returned an object with no content to compare.";
        boolean isEcho = arguments
            .values()
            .stream()
            .anyMatch(given -> Results.isScalar(result) ? result.equals(given) : result == given);
        return isEcho && !(result instanceof Boolean) ? "It returned one of its arguments." : "";
    }

    private static List<Object> plain(Object result) {
        if (result instanceof double[] || result instanceof int[] || result instanceof long[]) {
            List<Object> items = Results.itemsOf(result);
            return items.size() <= 100 ? List.of(new ArrayList<>(items)) : List.of();
        }
        boolean simple =
            result instanceof String text
                ? text.length() < 1000 && !text.contains("/")
                : result != null && Results.isScalar(result);
        return simple ? List.of(result) : List.of();
    }
}
