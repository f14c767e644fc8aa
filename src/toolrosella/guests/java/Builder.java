package toolrosella;

import java.io.IOException;
import java.nio.file.*;
import java.util.*;

/** Compiles a library, leaving out the files that do not compile, and writes what it offers to built.json. */
public final class Builder {

    private static final int MAX_PASSES = 25;

    private Builder() {}

    public static void main(String[] words) throws IOException {
        Map<String, Object> plan = Json.parse(Files.readString(Path.of(words[0])));
        var sources = new LinkedHashSet<Compilation.Source>();
        for (String file : Json.<String>list(plan.get("files"))) {
            sources.add(Compilation.Source.read(Path.of((String) plan.get("source")), file));
        }
        List<Path> classpath = Json.<String>list(plan.get("classpath")).stream().map(Path::of).toList();
        var errors = new ArrayList<String>();
        var left = new LinkedHashSet<String>();
        var blanked = new LinkedHashMap<String, String>();
        var api = new Api();
        for (int pass = 0; !sources.isEmpty(); pass++) {
            var compilation = new Compilation(sources, classpath, Path.of((String) plan.get("output")));
            if (compilation.errors().isEmpty()) {
                api = new Api();
                api.read(compilation);
                compilation.task.generate();
                if (compilation.errors().isEmpty()) break;
            }
            if (pass < 2 && Repairs.dropAbsentAnnotations(compilation, blanked)) continue;
            int count = sources.size();
            for (var error : compilation.errors()) {
                if (
                    error.getSource() instanceof Compilation.Source source && blanked.containsKey(source.file)
                ) errors.add(blanked.remove(source.file));
                if (errors.size() < 200) errors.add(Compilation.describe(error));
                if (error.getSource() instanceof Compilation.Source source && sources.remove(source)) {
                    left.add(source.file);
                }
            }
            if (sources.size() == count || pass == MAX_PASSES) sources.clear();
        }
        Files.writeString(
            Path.of("built.json"),
            Json.write(
                Json.object(
                    "compiled", sources.size(),
                    "left_out", left,
                    "errors", errors,
                    "members", api.members,
                    "mains", api.mains
                )
            )
        );
    }
}
