package toolrosella;

import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.util.*;
import java.util.function.Predicate;
import javax.lang.model.element.*;
import javax.lang.model.type.*;

/**
 * Adds calls of Trace around each call that evidence makes of the library. Text is only inserted, so the call itself,
 * the choice of its overload and the line numbers stay the authors'.
 */
final class Instrumenter extends TreePathScanner<Void, Void> {

    private static final String TRACE = "toolrosella.Trace.";

    /** Of those at one position, what closes comes first, inner before outer; then what opens, outer before inner. */
    private record Insertion(long position, int order, String text) {}

    private final Compilation compilation;
    private final Compilation.Source source;
    private final CompilationUnitTree unit;
    private final Predicate<String> isTraced;
    private final List<Insertion> insertions = new ArrayList<>();

    private Instrumenter(Compilation compilation, Compilation.Source source, Predicate<String> isTraced) {
        this.compilation = compilation;
        this.source = source;
        this.unit = compilation.units.get(source);
        this.isTraced = isTraced;
    }

    /** `isTraced` is asked with the binary name of a class. */
    static String instrumented(Compilation compilation, Compilation.Source source, Predicate<String> isTraced) {
        var instrumenter = new Instrumenter(compilation, source, isTraced);
        instrumenter.scan(new TreePath(instrumenter.unit), null);
        instrumenter.insertions.sort(
            Comparator.comparingLong(Insertion::position).thenComparingInt(Insertion::order).reversed()
        );
        var text = new StringBuilder(source.text);
        for (Insertion insertion : instrumenter.insertions) text.insert((int) insertion.position(), insertion.text());
        return text.toString();
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void nothing) {
        if (element(getCurrentPath()) instanceof ExecutableElement method && method.getKind() == ElementKind.METHOD) {
            if (method.getModifiers().contains(Modifier.STATIC)) {
                trace(method, null, call.getArguments());
            } else if (
                call.getMethodSelect() instanceof MemberSelectTree select &&
                !select.getExpression().toString().endsWith("super")
            ) {
                trace(method, select.getExpression(), call.getArguments());
            }
        }
        return super.visitMethodInvocation(call, nothing);
    }

    @Override
    public Void visitNewClass(NewClassTree call, Void nothing) {
        boolean isPlain = call.getClassBody() == null && call.getEnclosingExpression() == null;
        if (isPlain && element(getCurrentPath()) instanceof ExecutableElement constructor) {
            trace(constructor, null, call.getArguments());
        }
        return super.visitNewClass(call, nothing);
    }

    private Element element(TreePath path) {
        return compilation.trees.getElement(path);
    }

    private TypeMirror typeOf(Tree child) {
        return compilation.trees.getTypeMirror(new TreePath(getCurrentPath(), child));
    }

    private String binaryName(TypeMirror type) {
        TypeMirror erased = compilation.task.getTypes().erasure(type);
        if (erased instanceof ArrayType array) return binaryName(array.getComponentType()) + "[]";
        if (erased instanceof DeclaredType declared) {
            return compilation.task
                .getElements()
                .getBinaryName((TypeElement) declared.asElement())
                .toString();
        }
        return erased.getKind().name().toLowerCase(Locale.ROOT);
    }

    private void trace(ExecutableElement called, ExpressionTree receiver, List<? extends ExpressionTree> arguments) {
        String owner = binaryName(called.getEnclosingElement().asType());
        Tree call = getCurrentPath().getLeaf(),
            parent = getCurrentPath().getParentPath().getLeaf();
        TypeMirror result = compilation.trees.getTypeMirror(getCurrentPath());
        Tree above = getCurrentPath().getParentPath().getParentPath().getLeaf();
        boolean isVoid = result.getKind() == TypeKind.VOID,
            isStatement = parent instanceof ExpressionStatementTree;
        if (!isTraced.test(owner) || !called.getModifiers().contains(Modifier.PUBLIC) || end(call) < 0) return;
        if (isVoid && (!isStatement || (above instanceof ForLoopTree loop && loop.getStatement() != parent))) return;
        int last = called.getParameters().size() - 1;
        boolean spreads =
            called.isVarArgs() &&
            (arguments.size() != last + 1 ||
                !compilation.task
                    .getTypes()
                    .isAssignable(
                        typeOf(arguments.get(last)),
                        compilation.task.getTypes().erasure(called.getParameters().get(last).asType())
                    ));
        var operands = new ArrayList<ExpressionTree>(arguments);
        if (receiver != null) operands.add(0, receiver);
        // A lambda takes its type from where it stands, so it cannot be wrapped. Its text is recorded instead.
        List<String> lambdas = operands
            .stream()
            .map(each ->
                each instanceof LambdaExpressionTree || each instanceof MemberReferenceTree ? each.toString() : null
            )
            .toList();
        int id = Trace.register(
            new Trace.Site(
                owner,
                called.getKind() == ElementKind.METHOD ? called.getSimpleName().toString() : null,
                called
                    .getParameters()
                    .stream()
                    .map(each -> binaryName(each.asType()))
                    .toList(),
                receiver != null,
                spreads,
                lambdas,
                source.file,
                (int) unit.getLineMap().getLineNumber(start(call)),
                isChecked()
            )
        );
        if (isVoid) wrap(parent, "{" + TRACE + "begin(" + id + ");", TRACE + "end(" + id + ", null);}");
        else wrap(
            call,
            TRACE + "end(" + TRACE + "begin(" + id + "), ",
            isStatement || parent instanceof LambdaExpressionTree ? null : result
        );
        for (int i = 0; i < operands.size(); i++) {
            if (lambdas.get(i) == null) {
                wrap(operands.get(i), TRACE + "operand(" + id + ", " + i + ", ", typeOf(operands.get(i)));
            }
        }
    }

    /** Trace boxes a primitive, which the cast undoes. */
    private void wrap(Tree tree, String opening, TypeMirror type) {
        boolean isPrimitive = type != null && type.getKind().isPrimitive();
        wrap(tree, isPrimitive ? "((" + binaryName(type) + ") " + opening : opening, isPrimitive ? "))" : ")");
    }

    private void wrap(Tree tree, String opening, String closing) {
        int order = insertions.size() + 1;
        insertions.add(new Insertion(start(tree), order, opening));
        insertions.add(new Insertion(end(tree), -order, closing));
    }

    private long start(Tree tree) {
        return compilation.trees.getSourcePositions().getStartPosition(unit, tree);
    }

    private long end(Tree tree) {
        return compilation.trees.getSourcePositions().getEndPosition(unit, tree);
    }

    /** Whether an assertion looks at the result: directly, or in the variable that it is put in. */
    private boolean isChecked() {
        for (TreePath path = getCurrentPath().getParentPath(); path != null; path = path.getParentPath()) {
            Tree tree = path.getLeaf();
            if (tree instanceof MethodInvocationTree call) return isAssertion(call);
            if (tree instanceof AssertTree) return true;
            if (tree instanceof VariableTree) return isAsserted(element(path), path);
            if (tree instanceof AssignmentTree assignment) {
                return isAsserted(element(new TreePath(path, assignment.getVariable())), path);
            }
            if (tree instanceof StatementTree || tree instanceof NewClassTree || tree instanceof LambdaExpressionTree) {
                break;
            }
        }
        return false;
    }

    private static boolean isAssertion(MethodInvocationTree call) {
        return call
            .getMethodSelect()
            .toString()
            .matches("(\\w+\\.)*assert(Equals|ArrayEquals|IterableEquals|True|False|That)");
    }

    private boolean isAsserted(Element variable, TreePath from) {
        while (!(from.getLeaf() instanceof BlockTree || from.getLeaf() instanceof ClassTree))
            from = from.getParentPath();
        return Boolean.TRUE.equals(
            new TreePathScanner<Boolean, Boolean>() {
                @Override
                public Boolean visitMethodInvocation(MethodInvocationTree call, Boolean asserting) {
                    boolean isGetter = call.getArguments().isEmpty();
                    return super.visitMethodInvocation(call, isAssertion(call) || (asserting && isGetter));
                }

                @Override
                public Boolean visitIdentifier(IdentifierTree name, Boolean asserting) {
                    return asserting && variable != null && variable.equals(element(getCurrentPath()));
                }

                @Override
                public Boolean reduce(Boolean one, Boolean other) {
                    return Boolean.TRUE.equals(one) || Boolean.TRUE.equals(other);
                }
            }.scan(from, false)
        );
    }
}
