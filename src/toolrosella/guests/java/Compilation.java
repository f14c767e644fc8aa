package toolrosella;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.*;
import java.io.*;
import java.net.URI;
import java.nio.charset.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Collectors;
import javax.tools.*;

/** One pass of the JDK's compiler over texts in memory, stopped before it writes classes. */
final class Compilation {

    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES = COMPILER.getStandardFileManager(null, Locale.ROOT, null);

    /** `file` is what messages call it, and `name` the file name that Java's rules are applied to. */
    static final class Source extends SimpleJavaFileObject {

        final String file;
        String text;

        Source(String file, String name, String text) {
            super(
                URI.create(
                    "text:/" +
                        Integer.toHexString(file.hashCode()) +
                        "/" +
                        java.net.URLEncoder.encode(name, StandardCharsets.UTF_8)
                ),
                Kind.SOURCE
            );
            this.file = file;
            this.text = text;
        }

        static Source read(Path root, String file) throws IOException {
            Path path = root.resolve(file);
            String text;
            try {
                text = Files.readString(path);
            } catch (CharacterCodingException notUtf8) {
                byte[] bytes = Files.readAllBytes(path);
                text = new String(bytes, bytes[0] == -1 || bytes[0] == -2 ? "UTF-16" : "windows-1252");
            }
            return new Source(file, path.getFileName().toString(), text.replace("\ufeff", ""));
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }

    final JavacTask task;
    final DocTrees trees;
    final Map<Source, CompilationUnitTree> units = new LinkedHashMap<>();
    private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();

    Compilation(Collection<Source> sources, List<Path> classpath, Path output) throws IOException {
        String path = classpath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
        var options = List.of(
            "-cp",
            path,
            "-sourcepath",
            "",
            "-d",
            output.toString(),
            "-parameters",
            "-proc:none",
            "-nowarn",
            "-Xmaxerrs",
            "100000",
            "-XDshould-stop.ifError=FLOW"
        );
        task = (JavacTask) COMPILER.getTask(Writer.nullWriter(), FILES, diagnostics, options, null, sources);
        trees = DocTrees.instance(task);
        var byName = sources.stream().collect(Collectors.toMap(Source::toUri, source -> source));
        for (CompilationUnitTree unit : task.parse()) units.put(byName.get(unit.getSourceFile().toUri()), unit);
        if (errors().isEmpty()) task.analyze();
    }

    List<Diagnostic<? extends JavaFileObject>> errors() {
        return diagnostics
            .getDiagnostics()
            .stream()
            .filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
            .toList();
    }

    static String describe(Diagnostic<? extends JavaFileObject> error) {
        String place =
            error.getSource() instanceof Source source ? source.file + ":" + error.getLineNumber() + ": " : "";
        return place + "error: " + error.getMessage(Locale.ROOT).replaceAll("\\s+", " ");
    }
}
