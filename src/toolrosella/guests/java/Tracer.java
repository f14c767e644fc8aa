package toolrosella;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/** Compiles evidence with Trace's calls added, and runs it. See docs/guest-protocol.md for what it writes. */
public final class Tracer {

    private static final int MAX_PROBLEMS = 2; // of one file

    private final Map<String, Object> plan;
    private final Path output, source;
    private final Writer events;
    private final List<Path> classpath = new ArrayList<>();
    private final Set<String> ownClasses;
    private final Map<String, Integer> problems = new HashMap<>();
    private final Map<String, List<String>> classesOf = new HashMap<>();
    private int keys;

    private Tracer(Map<String, Object> plan) throws IOException {
        this.plan = plan;
        output = Path.of((String) plan.get("output"));
        source = Path.of((String) plan.get("source"));
        events = Files.newBufferedWriter(output.resolve("events.jsonl"));
        Json.<String>list(plan.get("classpath")).forEach(entry -> classpath.add(Path.of(entry)));
        Path own = classpath.get(0);
        try (Stream<Path> files = Files.walk(own)) {
            ownClasses = files
                .map(file -> own.relativize(file).toString())
                .filter(name -> name.endsWith(".class"))
                .map(name -> name.replaceAll("\\.class$", "").replace('/', '.'))
                .collect(Collectors.toSet());
        }
    }

    public static void main(String[] words) throws Exception {
        Watch.listen(OutputStream.nullOutputStream());
        var tracer = new Tracer(Json.parse(Files.readString(Path.of(words[0]))));
        tracer.showRepository();
        tracer.compile();
        for (Map<String, Object> evidence : tracer.evidence()) {
            tracer.run((String) evidence.get("file"), (String) evidence.get("kind"));
        }
        Runtime.getRuntime().halt(0);
    }

    private List<Map<String, Object>> evidence() {
        return Json.list(plan.get("evidence"));
    }

    private void emit(Object... keysAndValues) {
        try {
            events
                .append(Json.write(Json.object(keysAndValues)).replaceAll("\\p{Cs}", "?"))
                .append('\n')
                .flush();
        } catch (IOException full) {
            throw new UncheckedIOException(full);
        }
    }

    private void report(String file, String message) {
        if (problems.merge(file, 1, Integer::sum) <= MAX_PROBLEMS) emit("failed", file, "message", message);
    }

    /** Tests read their data by paths from the top of the repository. */
    private void showRepository() throws IOException {
        try (Stream<Path> entries = Files.list(source)) {
            for (Path entry : entries.toList()) Files.createSymbolicLink(entry.getFileName(), entry);
        }
    }

    private void compile() throws IOException {
        Path classes = Files.createTempDirectory("evidence");
        var visible = new ArrayList<>(classpath);
        visible.add(Path.of(System.getProperty("java.class.path")));
        var sources = new LinkedHashSet<Compilation.Source>();
        for (String file : Json.<String>list(plan.get("files"))) sources.add(Compilation.Source.read(source, file));
        for (Map<String, Object> text : Json.<Map<String, Object>>list(plan.get("texts"))) {
            sources.add(
                new Compilation.Source((String) text.get("file"), (String) text.get("name"), (String) text.get("code"))
            );
        }
        Compilation plain = Repairs.compile(sources, visible, classes, this::report);
        if (plain == null) return;
        var traced = new HashMap<Compilation.Source, String>();
        for (var each : sources) traced.put(each, Instrumenter.instrumented(plain, each, this::isTraced));
        traced.forEach((each, text) -> each.text = text);
        Compilation compiled = Repairs.compile(sources, visible, classes, (file, error) ->
            report(file, "It cannot be traced: " + error)
        );
        if (compiled == null) return;
        compiled.units.forEach((each, unit) -> {
            String prefix = unit.getPackageName() == null ? "" : unit.getPackageName() + ".";
            for (var declared : unit.getTypeDecls()) {
                if (declared instanceof com.sun.source.tree.ClassTree type) {
                    classesOf.computeIfAbsent(each.file, file -> new ArrayList<>()).add(prefix + type.getSimpleName());
                }
            }
        });
        compiled.task.generate();
        classpath.add(classes);
    }

    private boolean isTraced(String name) {
        // Collections and times are written out by value, so the calls that make them need no record.
        if (name.startsWith("java.")) {
            return (
                Library.OPEN.matcher(name).matches() &&
                !name.matches(".*(Math|List|Map|Set|Deque|StringBuilder|\\.time\\..*|Date|Big.*)")
            );
        }
        return ownClasses.contains(name);
    }

    private void run(String file, String kind) throws Exception {
        emit("began", file);
        long deadline = System.nanoTime() + (long) (((Number) plan.get("seconds_each")).doubleValue() * 1e9);
        var library = new Library(classpath, Tracer.class.getClassLoader());
        var cases = new ArrayList<Callable<Object>>();
        try {
            for (String name : classesOf.getOrDefault(file, List.of())) {
                collect(library.findClass(name), library, cases);
            }
        } catch (Exception | LinkageError thrown) {
            report(file, describe(thrown));
        }
        var recorder = new Recorder(library, ownClasses, output, kind);
        for (Callable<Object> each : cases) {
            recorder.beginCase();
            if (!runCase(each, recorder, file, deadline)) return;
        }
    }

    private static void collect(Class<?> type, Library library, List<Callable<Object>> cases) throws Exception {
        cases.addAll(Cases.of(type, library));
        for (Class<?> inner : type.getDeclaredClasses()) collect(inner, library, cases);
    }

    /** False if the time ran out. */
    private boolean runCase(Callable<Object> work, Recorder recorder, String file, long deadline)
        throws InterruptedException {
        var task = new FutureTask<>(() -> {
            Trace.follow(recorder);
            return work.call();
        });
        var thread = new Thread(null, task, "evidence", 64 << 20);
        thread.start();
        try {
            task.get(Math.max(deadline - System.nanoTime(), 1_000_000_000), TimeUnit.NANOSECONDS);
            emitSamples(recorder, true);
        } catch (ExecutionException failed) {
            emitSamples(recorder, false);
            report(file, describe(failed.getCause()));
        } catch (TimeoutException late) {
            Trace.abandon(thread);
            thread.join(2000);
            emitSamples(recorder, false);
            report(file, "It was stopped at its time limit.");
            if (thread.isAlive()) Runtime.getRuntime().halt(0); // the host starts us again for the other files
        }
        return System.nanoTime() < deadline;
    }

    private void emitSamples(Recorder recorder, boolean passed) {
        List<Map<String, Object>> samples = List.copyOf(recorder.samples);
        for (int i = 0; i < samples.size(); i++) {
            String key = output.getParent().getFileName() + " " + keys++;
            emit("key", key, "sample", samples.get(i), "checked", passed && recorder.checked.contains(i) ? key : "");
        }
    }

    private static String describe(Throwable thrown) {
        Map<String, Object> failure = Worker.failure(thrown);
        return failure.get("type") + ": " + failure.get("message");
    }
}
