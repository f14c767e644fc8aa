package toolrosella;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

/** The worker: docs/guest-protocol.md, for Java. */
public final class Worker {

    private final BufferedReader requests;
    private final OutputStream replies;
    private final Map<String, Object> handles = new HashMap<>();
    private final List<Flushable> outputs = new ArrayList<>();
    private List<Path> classpath;
    private Library library;

    private Worker() throws IOException {
        requests = new BufferedReader(
            new InputStreamReader(new FileInputStream("/dev/fd/" + System.getenv("TOOLROSELLA_REQUESTS")), UTF_8)
        );
        replies = new FileOutputStream("/dev/fd/" + System.getenv("TOOLROSELLA_REPLIES"), true);
    }

    public static void main(String[] words) throws IOException {
        Watch.listen(System.out);
        var worker = new Worker();
        // Java can stop only code that waits or that asks. The host ends the process if that is not enough.
        Thread serving = Thread.currentThread();
        sun.misc.Signal.handle(new sun.misc.Signal("INT"), signal -> serving.interrupt());
        for (String line; (line = worker.requests.readLine()) != null; ) {
            Map<String, Object> reply;
            Thread.interrupted(); // left over from an earlier request
            try {
                reply = worker.respond(Json.parse(line));
            } catch (Throwable thrown) {
                reply = Json.object("error", failure(thrown));
            }
            worker.send(reply);
        }
        Runtime.getRuntime().halt(0); // the library's threads must not keep us alive
    }

    private void send(Map<String, Object> message) throws IOException {
        System.out.flush();
        System.err.flush();
        replies.write((Json.write(message) + "\n").getBytes(UTF_8));
    }

    private Map<String, Object> askHost(Map<String, Object> need) {
        try {
            send(need);
            return Json.parse(requests.readLine());
        } catch (IOException closed) {
            throw new UncheckedIOException(closed);
        }
    }

    static Map<String, Object> failure(Throwable thrown) {
        while (
            (thrown instanceof InvocationTargetException || thrown instanceof ExceptionInInitializerError) &&
            thrown.getCause() != null
        ) {
            thrown = thrown.getCause();
        }
        if (thrown instanceof Fault fault) return Json.object("type", fault.type, "message", fault.getMessage());
        var message = new StringBuilder(Objects.requireNonNullElse(thrown.getMessage(), "It gave no message."));
        if (thrown.getCause() != null) message.append(" Caused by ").append(thrown.getCause()).append('.');
        Arrays.stream(thrown.getStackTrace())
            .filter(frame -> frame.getModuleName() == null && !frame.getClassName().startsWith("toolrosella."))
            .findFirst()
            .ifPresent(frame -> message.append(" (at ").append(frame).append(')'));
        return Json.object("type", thrown.getClass().getSimpleName(), "message", message);
    }

    private Map<String, Object> respond(Map<String, Object> request) throws Exception {
        var scope = new Arguments.Scope(library, handles, new Tables(this::askHost), outputs);
        Map<String, Object> args = Json.map(request.get("args"));
        return switch ((String) request.get("op")) {
            case "start" -> start(request);
            case "reset" -> load();
            case "call" -> call(request, args, scope);
            case "inspect" -> inspect(request, args, scope);
            case "operate" -> reply(request, Map.of(), () ->
                Operations.apply((String) args.get("op"), Json.list(args.get("args")), scope)
            );
            case "describe" -> describe(library.target((String) request.get("target")));
            case "export" -> export(new Arguments(scope, false).convert(request.get("value"), Object.class));
            case "release" -> {
                Json.list(request.get("handles")).forEach(handles::remove);
                yield Json.object();
            }
            default -> throw new Fault("ProtocolError", "There is no request " + request.get("op") + ".");
        };
    }

    private Map<String, Object> start(Map<String, Object> request) throws IOException {
        Path toolkit = Path.of((String) request.get("toolkit"));
        classpath = Json.<String>list(Json.map(request.get("config")).get("classpath"))
            .stream()
            .map(toolkit::resolve)
            .toList();
        load();
        return Json.object("ready", true, "resets", true, "interrupts", true);
    }

    /** A new class loader forgets all that the library's static fields held. */
    private Map<String, Object> load() throws IOException {
        if (library != null) library.loader.close();
        handles.clear();
        outputs.clear();
        library = new Library(classpath, ClassLoader.getPlatformClassLoader());
        return Json.object();
    }

    private Map<String, Object> call(Map<String, Object> request, Map<String, Object> args, Arguments.Scope scope)
        throws Exception {
        Library.Target target = library.target((String) request.get("target"));
        Object givenSelf = args.remove("self");
        Executable chosen = Calls.choose(target, args, givenSelf != null, scope);
        var arguments = new Arguments(scope, false);
        Object self = Calls.needsSelf(chosen) ? self(givenSelf, target, arguments) : null;
        Object[] values = Calls.values(chosen, args, arguments);
        Map<String, Object> named = Json.object(),
            inPlace = Json.object();
        if (self != null) named.put("self", self);
        for (int i = 0; i < values.length; i++) named.put(chosen.getParameters()[i].getName(), values[i]);
        if (chosen instanceof Method method && method.getReturnType() == void.class) {
            args.forEach((name, json) -> {
                if (json instanceof List && named.containsKey(name)) {
                    inPlace.put(name, new Digest(named.get(name)).json);
                }
            });
        }
        Map<String, Object> reply = reply(request, named, () -> Calls.invoke(chosen, self, values));
        // A list has no handle, so the caller could not otherwise see what a void method did to it.
        inPlace.entrySet().removeIf(each -> new Digest(named.get(each.getKey())).json.equals(each.getValue()));
        inPlace.replaceAll((name, before) -> named.get(name));
        if (!inPlace.isEmpty()) reply.putAll(presented(request, inPlace));
        if (self != null && !Arguments.isHandle(givenSelf)) {
            handles.put((String) request.get("self_handle"), self);
            reply.put("self", request.get("self_handle"));
        }
        return reply;
    }

    private static Object self(Object given, Library.Target target, Arguments arguments) throws Exception {
        try {
            boolean isPlainObject = given instanceof Map<?, ?> map && !map.containsKey("$kind");
            return isPlainObject
                ? arguments.built(Json.map(given), target.owner())
                : arguments.convert(given, target.owner());
        } catch (Fault fault) {
            throw new Fault(fault.type, "self: " + fault.getMessage());
        }
    }

    private Map<String, Object> reply(
        Map<String, Object> request,
        Map<String, Object> arguments,
        Callable<Object> perform
    ) throws Exception {
        Watch watch = Boolean.TRUE.equals(request.get("witness")) ? new Watch(arguments) : null;
        long memory = usedMemory();
        Object value = perform.call();
        outputs.removeIf(Worker::isClosed);
        if (watch != null) watch.end(value);
        Map<String, Object> reply = presented(request, value);
        if (watch != null) reply.putAll(Json.object("witness", watch.witness, "effects", watch.effects));
        if (reply.containsKey("handle")) reply.put("size", Math.max(0, usedMemory() - memory));
        return reply;
    }

    /** Flushes a file that we opened for the library, which may go on writing to it in later calls. */
    private static boolean isClosed(Flushable output) {
        try {
            output.flush();
            return false;
        } catch (IOException closed) {
            return true;
        }
    }

    private static long usedMemory() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private Map<String, Object> presented(Map<String, Object> request, Object value) {
        String handle = (String) request.get("handle");
        Object result = Results.present(value, handle);
        Map<String, Object> reply = Json.object("result", result);
        if (!Results.isScalar(value) || result instanceof Map || Boolean.TRUE.equals(request.get("keep"))) {
            handles.put(handle, value);
            reply.put("handle", handle);
        }
        return reply;
    }

    private Map<String, Object> inspect(Map<String, Object> request, Map<String, Object> args, Arguments.Scope scope)
        throws Exception {
        Path file = args.get("save") instanceof String name && !name.isEmpty() ? Path.of(name).toAbsolutePath() : null;
        Map<String, Object> reply = reply(request, Map.of(), () -> {
            Object whole = new Arguments(scope, false).convert(args.get("handle"), Object.class);
            Object part = Parts.partOf(whole, Objects.toString(args.get("path"), ""));
            if (file != null) save(part, file, scope.tables());
            return part;
        });
        if (file != null) reply.put("files", List.of(file));
        return reply;
    }

    private static void save(Object value, Path file, Tables tables) throws IOException {
        String suffix = file.toString().replaceAll(".*\\.", "").toLowerCase(Locale.ROOT);
        Files.createDirectories(file.getParent());
        if (value instanceof java.awt.image.RenderedImage image) {
            if (!javax.imageio.ImageIO.write(image, suffix, file.toFile())) {
                throw Fault.invalid("Save an image as .png.");
            }
        } else if (suffix.equals("json")) {
            Files.writeString(file, Json.write(Results.content(value)));
        } else if (value instanceof byte[] bytes) {
            Files.write(file, bytes);
        } else if (value instanceof CharSequence || (suffix.equals("txt") && Results.itemsOf(value) == null)) {
            Files.writeString(file, String.valueOf(value));
        } else {
            tables.write(Results.content(value), file);
        }
    }

    private static Map<String, Object> export(Object value) {
        if (value != null && Results.plainOrNull(value) == null && !(value instanceof Iterable)) {
            throw new Fault(
                "TypeError",
                "Only numbers, text and containers of them can leave the JVM. Take a part with inspect."
            );
        }
        Object plain = Results.content(value);
        boolean isNumeric = value != null && value.getClass().getName().matches("\\[+[DFIJ]");
        return Json.object("value", isNumeric ? Json.object("$kind", "array", "value", plain) : plain);
    }

    private static Map<String, Object> describe(Library.Target target) {
        boolean isMethod = target.overloads().stream().allMatch(Calls::needsSelf);
        var names = new LinkedHashSet<String>(isMethod ? List.of("self") : List.of());
        var forms = new ArrayList<String>();
        for (Executable overload : target.overloads()) {
            for (Parameter each : overload.getParameters()) names.add(each.isNamePresent() ? each.getName() : "args");
            forms.add(target.path() + Calls.signature(overload));
        }
        return Json.object(
            "identity", target.path(),
            "kind", target.name() == null ? "constructor" : isMethod ? "method" : "function",
            "parameters",
            names
                .stream()
                .map(name -> Json.object("name", name))
                .toList(),
            "documentation", String.join("\n", forms)
        );
    }
}
