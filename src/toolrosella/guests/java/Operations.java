package toolrosella;

import java.lang.reflect.*;
import java.math.*;
import java.util.*;

/** The built-in tool `operate`. On an object, an operator stands for the methods that usually mean it. */
final class Operations {

    private static final Map<String, List<String>> METHODS = Map.of(
        "add",
        List.of("add", "plus", "concat"),
        "sub",
        List.of("subtract", "minus"),
        "mul",
        List.of("multiply", "times"),
        "truediv",
        List.of("divide", "div"),
        "mod",
        List.of("mod", "remainder"),
        "pow",
        List.of("pow", "power"),
        "neg",
        List.of("negate"),
        "abs",
        List.of("abs"),
        "matmul",
        List.of("multiply", "times", "dot"),
        "call",
        List.of("apply", "applyAsDouble", "value", "evaluate", "test", "call")
    );

    private Operations() {}

    static Object apply(String op, List<Object> given, Arguments.Scope scope) throws Exception {
        var arguments = new Arguments(scope, false);
        var values = new ArrayList<>();
        for (Object each : given) values.add(arguments.convert(each, Object.class));
        int wanted = op.matches("len|list|str|float|neg|abs") ? 1 : op.startsWith("set") ? 3 : 2;
        if (values.size() != wanted && !(op.equals("call") && !values.isEmpty())) {
            throw Fault.invalid(op + " takes " + wanted + " arguments.");
        }
        Object first = values.get(0),
            second = values.size() > 1 ? values.get(1) : null;
        if (first == null) throw Fault.invalid(op + " cannot be applied to null.");
        return switch (op) {
            case "len" -> first instanceof Map<?, ?> map ? map.size() : Parts.sequence(first, Integer.MAX_VALUE).size();
            case "list" -> new ArrayList<>(
                first instanceof Map<?, ?> map ? map.keySet() : Parts.sequence(first, Integer.MAX_VALUE)
            );
            case "str" -> first.getClass().isArray() ? Json.write(Results.content(first)) : first.toString();
            case "float" -> first instanceof Number number
                ? number.doubleValue()
                : Double.parseDouble(first.toString());
            case "getitem" -> Parts.item(first, String.valueOf(second));
            case "contains" -> first instanceof Map<?, ?> map
                ? map.containsKey(second)
                : Parts.sequence(first, Integer.MAX_VALUE).contains(second);
            case "eq", "ne" -> op.equals("eq") ==
                (areNumbers(values) ? compared(first, second) == 0 : Objects.deepEquals(first, second));
            case "lt" -> compared(first, second) < 0;
            case "le" -> compared(first, second) <= 0;
            case "gt" -> compared(first, second) > 0;
            case "ge" -> compared(first, second) >= 0;
            case "setitem", "setattr" -> assigned(first, second, given.get(2), arguments);
            default -> areNumbers(values)
                ? arithmetic(op, (Number) first, (Number) second)
                : byMethod(op, first, given.subList(1, given.size()), scope);
        };
    }

    private static boolean areNumbers(List<Object> values) {
        return values.stream().allMatch(value -> value instanceof Number && Results.isScalar(value));
    }

    @SuppressWarnings("unchecked")
    private static int compared(Object first, Object second) {
        if (areNumbers(Arrays.asList(first, second))) {
            return Double.compare(((Number) first).doubleValue() + 0.0, ((Number) second).doubleValue() + 0.0);
        }
        if (first instanceof Comparable) return ((Comparable<Object>) first).compareTo(second);
        throw new Fault("TypeError", "A " + first.getClass().getSimpleName() + " has no order.");
    }

    private static Object arithmetic(String op, Number first, Number second) {
        Number other = second == null ? 0 : second;
        boolean whole = !(
            first instanceof Double ||
            first instanceof Float ||
            other instanceof Double ||
            other instanceof Float
        );
        double a = first.doubleValue(),
            b = other.doubleValue();
        long m = first.longValue(),
            n = other.longValue();
        return switch (op) {
            case "add" -> whole ? (Object) Math.addExact(m, n) : (Object) (a + b);
            case "sub" -> whole ? (Object) Math.subtractExact(m, n) : (Object) (a - b);
            case "mul" -> whole ? (Object) Math.multiplyExact(m, n) : (Object) (a * b);
            case "floordiv" -> whole ? (Object) Math.floorDiv(m, n) : (Object) Math.floor(a / b);
            case "mod" -> whole ? (Object) Math.floorMod(m, n) : (Object) (a - b * Math.floor(a / b));
            case "neg" -> whole ? (Object) Math.negateExact(m) : Double.valueOf(-a);
            case "abs" -> whole ? (Object) Math.absExact(m) : (Object) Math.abs(a);
            case "truediv" -> a / b;
            case "pow" -> Math.pow(a, b);
            default -> throw Fault.invalid("Numbers have no operation " + op + ".");
        };
    }

    private static Object byMethod(String op, Object self, List<Object> rest, Arguments.Scope scope) throws Exception {
        // A collection's `add` would change it.
        for (String name : self instanceof Collection ? List.<String>of() : METHODS.getOrDefault(op, List.of())) {
            Library.Target target = Library.targetIn(self.getClass(), name);
            if (target.overloads().isEmpty()) continue;
            Executable chosen = Calls.choose(target, Json.object("args", rest), true, scope);
            return Calls.invoke(
                chosen,
                self,
                Calls.values(chosen, Json.object("args", rest), new Arguments(scope, false))
            );
        }
        throw new Fault(
            "TypeError",
            "A " + self.getClass().getSimpleName() + " has no operation " + op + ". Call one of its methods."
        );
    }

    @SuppressWarnings("unchecked")
    private static Object assigned(Object owner, Object key, Object json, Arguments arguments) throws Exception {
        if (owner instanceof Map) {
            ((Map<Object, Object>) owner).put(key, arguments.convert(json, Object.class));
        } else if (key instanceof Integer index && Results.itemsOf(owner) != null && !(owner instanceof Set)) {
            List<Object> items = Results.itemsOf(owner);
            Class<?> type = owner.getClass().isArray() ? owner.getClass().getComponentType() : Object.class;
            items.set(Parts.position(index, items.size()), arguments.convert(json, type));
        } else {
            Field field = owner.getClass().getField(String.valueOf(key));
            field.set(owner, arguments.convert(json, field.getGenericType()));
        }
        return null;
    }
}
