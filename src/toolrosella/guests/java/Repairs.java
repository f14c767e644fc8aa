package toolrosella;

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.IOException;
import java.nio.file.Path;
import java.util.*;
import java.util.function.*;

/** Evidence may be a fragment, or need what is not here. What does not compile is blanked, and the rest runs. */
final class Repairs {

    private static final int MAX_PASSES = 12;
    private static final String KEEP = "\"\".equals(";

    private Repairs() {}

    /** Null if nothing is left. Sources beyond repair are removed; `report` hears each one's first error. */
    static Compilation compile(
        Set<Compilation.Source> sources,
        List<Path> classpath,
        Path output,
        BiConsumer<String, String> report
    ) throws IOException {
        var reported = new HashSet<String>();
        for (int pass = 0; !sources.isEmpty(); pass++) {
            var compilation = new Compilation(sources, classpath, output);
            if (compilation.errors().isEmpty()) return compilation;
            var texts = new HashMap<Compilation.Source, String>();
            for (var error : compilation.errors()) {
                if (!(error.getSource() instanceof Compilation.Source source)) return null;
                if (reported.add(source.file)) report.accept(source.file, Compilation.describe(error));
                texts.putIfAbsent(source, source.text);
                boolean isSyntax = error
                    .getCode()
                    .matches("compiler\\.err\\.(expected|illegal\\.(start|char)|not\\.stmt|premature|unclosed).*");
                if (isSyntax && error.getPosition() >= 0) blankLine(source, (int) error.getPosition());
                else blankPart(source, compilation, error.getPosition());
            }
            for (var text : texts.entrySet()) {
                if (pass >= MAX_PASSES || text.getValue().equals(text.getKey().text)) sources.remove(text.getKey());
            }
        }
        return null;
    }

    /**
     * Blanks the imports and annotations that name what is absent, such as a checker's @Nullable. No code changes:
     * a file that needs such an import for more still fails. `first` gets each blanked file's first error.
     */
    static boolean dropAbsentAnnotations(Compilation compilation, Map<String, String> first) {
        boolean changed = false;
        for (var error : compilation.errors()) {
            if (
                !(error.getSource() instanceof Compilation.Source source) ||
                !error.getCode().matches("compiler\\.err\\.(doesnt\\.exist|cant\\.resolve).*")
            ) continue;
            String before = source.text;
            blankAt(
                source,
                compilation,
                error.getPosition(),
                (tree, parent) -> tree instanceof ImportTree || tree instanceof AnnotationTree
            );
            if (before.equals(source.text)) continue;
            first.putIfAbsent(source.file, Compilation.describe(error));
            changed = true;
        }
        return changed;
    }

    private static void blankLine(Compilation.Source source, int position) {
        int end = source.text.indexOf('\n', position);
        blank(source, source.text.lastIndexOf('\n', position - 1) + 1, end < 0 ? source.text.length() : end);
    }

    /** A test loses the whole method, since a part of one proves nothing. A fragment loses one statement. */
    private static void blankPart(Compilation.Source source, Compilation compilation, long position) {
        if (keepSubject(source, compilation, position)) return;
        boolean isFragment = !source.file.endsWith(".java");
        blankAt(source, compilation, position, (tree, parent) -> {
            boolean isMember = parent instanceof ClassTree type && type.getMembers().contains(tree);
            if (isFragment && (parent instanceof BlockTree || isMember)) return true;
            return tree instanceof ImportTree || (isMember && !((ClassTree) parent).getSimpleName().isEmpty());
        });
    }

    /** Without its library, `assertThat(x).isPositive();` checks nothing, but x can still be computed. */
    private static boolean keepSubject(Compilation.Source source, Compilation compilation, long position) {
        Tree found = innermost(source, compilation, position, (tree, parent) -> tree instanceof StatementTree);
        Tree tree = found instanceof ExpressionStatementTree statement ? statement.getExpression() : null;
        while (tree instanceof MethodInvocationTree call && call.getMethodSelect() instanceof MemberSelectTree select) {
            tree = select.getExpression();
        }
        if (
            !(tree instanceof MethodInvocationTree first) || !first.toString().matches("(?s)assertThat\\([^)].*")
        ) return false;
        int[] whole = range(found, source, compilation);
        int[] subject = range(first.getArguments().get(0), source, compilation);
        if (position >= subject[0] && position < subject[1]) return false;
        if (source.text.substring(whole[0], subject[0]).isBlank()) return true; // another error cost the whole method
        blank(source, whole[0], subject[0]);
        blank(source, subject[1], whole[1]);
        // Lengths stay the same, since the other errors' positions are still to be used.
        var text = new StringBuilder(source.text).replace(whole[0], whole[0] + KEEP.length(), KEEP);
        source.text = text.replace(whole[1] - 2, whole[1], ");").toString();
        return true;
    }

    private static void blankAt(
        Compilation.Source source,
        Compilation compilation,
        long position,
        BiPredicate<Tree, Tree> fits
    ) {
        Tree tree = innermost(source, compilation, position, fits);
        if (tree == null) return;
        int[] range = range(tree, source, compilation);
        blank(source, range[0], range[1]);
    }

    /** Of the trees around a position that fit, given with their parents. Null if none does. */
    private static Tree innermost(
        Compilation.Source source,
        Compilation compilation,
        long position,
        BiPredicate<Tree, Tree> fits
    ) {
        Tree[] found = { null };
        new TreePathScanner<Void, Void>() {
            @Override
            public Void scan(Tree tree, Void nothing) {
                if (tree == null) return null;
                int[] range = range(tree, source, compilation);
                if (position < range[0] || position >= range[1]) return null;
                if (fits.test(tree, getCurrentPath().getLeaf())) found[0] = tree;
                return super.scan(tree, nothing);
            }
        }.scan(new TreePath(compilation.units.get(source)), null);
        return found[0];
    }

    private static int[] range(Tree tree, Compilation.Source source, Compilation compilation) {
        CompilationUnitTree unit = compilation.units.get(source);
        SourcePositions places = compilation.trees.getSourcePositions();
        return new int[] { (int) places.getStartPosition(unit, tree), (int) places.getEndPosition(unit, tree) };
    }

    private static void blank(Compilation.Source source, int start, int end) {
        source.text =
            source.text.substring(0, start) +
            source.text.substring(start, end).replaceAll("[^\n]", " ") +
            source.text.substring(end);
    }
}
