package toolrosella;

import java.lang.reflect.*;
import java.util.*;
import java.util.function.DoubleBinaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.regex.*;

/** An arithmetic function given as text, such as "x -> Math.sin(x) * 2" or "lambda x: sin(x) * 2". */
final class Lambda {

    private static final Pattern HEAD = Pattern.compile(
        "(?s)\\s*(?:lambda\\b([^:]*):|\\(?([\\w\\s,]*)\\)?\\s*->)(.{1,2000})"
    );
    private static final Pattern TOKEN = Pattern.compile(
        "(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?[dD]?|[A-Za-z_][\\w.]*|\\*\\*|[<>=!]=|\\S"
    );
    private static final List<Map<String, DoubleBinaryOperator>> LEVELS = List.of(
        Map.of(
            "<",
            (a, b) -> a < b ? 1 : 0,
            ">",
            (a, b) -> a > b ? 1 : 0,
            "<=",
            (a, b) -> a <= b ? 1 : 0,
            ">=",
            (a, b) -> a >= b ? 1 : 0,
            "==",
            (a, b) -> a == b ? 1 : 0,
            "!=",
            (a, b) -> a != b ? 1 : 0
        ),
        Map.of("+", Double::sum, "-", (a, b) -> a - b),
        Map.of("*", (a, b) -> a * b, "/", (a, b) -> a / b, "%", (a, b) -> a % b)
    );

    private interface Term extends ToDoubleFunction<Object[]> {}

    private final List<String> parameters = new ArrayList<>();
    private final Deque<String> tokens = new ArrayDeque<>();

    private Lambda() {}

    static Object implement(String text, Class<?> type) {
        Method method = functionOf(type);
        if (method == null) throw Fault.invalid("A function cannot be a " + type.getSimpleName() + ".");
        var lambda = new Lambda();
        Term term = lambda.read(text);
        if (lambda.parameters.size() != method.getParameterCount()) {
            throw Fault.invalid("The function must have " + method.getParameterCount() + " parameters.");
        }
        Class<?> result = Library.boxed(method.getReturnType());
        if (!List.of(Double.class, Float.class, Boolean.class, Object.class).contains(result)) {
            throw Fault.invalid("A function given as text cannot return a " + result.getSimpleName() + ".");
        }
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] { type }, (proxy, called, values) -> {
            if (called.isDefault()) return InvocationHandler.invokeDefault(proxy, called, values);
            if (called.getDeclaringClass() == Object.class) return called.invoke(text, values);
            double number = term.applyAsDouble(values);
            return result == Boolean.class
                ? (Object) (number != 0)
                : result == Float.class
                  ? (Object) (float) number
                  : (Object) number;
        });
    }

    private static Method functionOf(Class<?> type) {
        var open = Arrays.stream(type.getMethods())
            .filter(each -> Modifier.isAbstract(each.getModifiers()) && !each.getName().equals("equals"))
            .toList();
        return type.isInterface() && open.size() == 1 ? open.get(0) : null;
    }

    private Term read(String text) {
        Matcher head = HEAD.matcher(text);
        if (!head.matches()) throw Fault.invalid("A function looks like \"x -> x * x\".");
        for (String name : Objects.requireNonNullElse(head.group(1), head.group(2)).split(",")) {
            if (!name.isBlank()) parameters.add(name.strip().replaceAll(".*\\s", ""));
        }
        TOKEN.matcher(head.group(3))
            .results()
            .forEach(token -> tokens.add(token.group()));
        tokens.add("the end");
        Term term = binary(0);
        expect("the end");
        return term;
    }

    private boolean takes(String token) {
        return token.equals(tokens.peek()) && tokens.poll() != null;
    }

    private void expect(String token) {
        if (!takes(token)) throw Fault.invalid("The function has " + tokens.peek() + " where " + token + " should be.");
    }

    private Term binary(int level) {
        if (level == LEVELS.size()) return unary();
        Term term = binary(level + 1);
        while (LEVELS.get(level).containsKey(tokens.peek())) {
            DoubleBinaryOperator operator = LEVELS.get(level).get(tokens.poll());
            Term left = term,
                right = binary(level + 1);
            term = values -> operator.applyAsDouble(left.applyAsDouble(values), right.applyAsDouble(values));
        }
        return term;
    }

    private Term unary() {
        if (takes("-")) {
            Term inner = unary();
            return values -> -inner.applyAsDouble(values);
        }
        Term base = atom();
        if (!takes("**")) return base;
        Term power = unary();
        return values -> Math.pow(base.applyAsDouble(values), power.applyAsDouble(values));
    }

    private Term atom() {
        if (takes("(")) {
            Term inner = binary(0);
            expect(")");
            return inner;
        }
        String token = tokens.poll(),
            name = token.replaceAll("^(\\w*[Mm]ath|np)\\.", "");
        if (token.matches("\\.?\\d.*")) return constant(Double.parseDouble(token));
        if (parameters.contains(token)) return parameter(parameters.indexOf(token));
        if (name.equalsIgnoreCase("pi") || name.equalsIgnoreCase("e")) {
            return constant(name.length() == 1 ? Math.E : Math.PI);
        }
        if (!takes("(")) {
            throw Fault.invalid("The function may use its parameters, numbers and Math, but not " + token + ".");
        }
        var inner = new ArrayList<Term>();
        do inner.add(binary(0)); while (takes(","));
        expect(")");
        return mathematical(name, inner);
    }

    private static Term constant(double number) {
        return values -> number;
    }

    private Term parameter(int position) {
        if (!takes("[")) return values -> ((Number) values[position]).doubleValue();
        Term index = binary(0);
        expect("]");
        return values -> Array.getDouble(values[position], (int) index.applyAsDouble(values));
    }

    private static Term mathematical(String name, List<Term> inner) {
        try {
            Method method = Math.class.getMethod(
                name,
                Collections.nCopies(inner.size(), double.class).toArray(new Class<?>[0])
            );
            return values -> {
                try {
                    return (
                        (Number) method.invoke(
                            null,
                            inner
                                .stream()
                                .map(each -> each.applyAsDouble(values))
                                .toArray()
                        )
                    ).doubleValue();
                } catch (ReflectiveOperationException impossible) {
                    throw new IllegalStateException(impossible);
                }
            };
        } catch (NoSuchMethodException absent) {
            throw Fault.invalid("Math has no function " + name + " of " + inner.size() + " numbers.");
        }
    }
}
