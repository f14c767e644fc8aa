package toolrosella;

import java.lang.reflect.*;
import java.util.*;
import java.util.stream.Collectors;

/** Choosing among overloads by the names and values of the arguments. */
final class Calls {

    private Calls() {}

    static Executable choose(Library.Target target, Map<String, Object> given, boolean hasSelf, Arguments.Scope scope)
        throws Exception {
        Executable best = null;
        int lowest = Integer.MAX_VALUE;
        var refusals = new LinkedHashSet<String>();
        for (Executable overload : target.overloads()) {
            if (inOrder(overload, given) == null || (needsSelf(overload) && !hasSelf)) continue;
            var trial = new Arguments(scope, true);
            try {
                values(overload, given, trial);
            } catch (Fault fault) {
                if (!fault.type.equals("InvalidArguments")) throw fault;
                refusals.add(fault.getMessage());
                continue;
            }
            int cost = 2 * trial.cost + (overload.isVarArgs() ? 1 : 0);
            if (cost < lowest) {
                best = overload;
                lowest = cost;
            }
        }
        if (best != null) return best;
        String why = refusals.isEmpty() ? "These arguments fit none of its forms." : String.join(" ", refusals);
        String forms = target.overloads().stream().map(Calls::signature).collect(Collectors.joining(" or "));
        throw Fault.invalid(why + " " + target.path() + " takes " + forms + ".");
    }

    static boolean needsSelf(Executable overload) {
        return overload instanceof Method && !Library.isStatic(overload);
    }

    static boolean hasNames(Executable overload) {
        return Arrays.stream(overload.getParameters()).allMatch(Parameter::isNamePresent);
    }

    /** The arguments in this overload's order, or null if they are not its. `args` gives them by position. */
    private static List<Object> inOrder(Executable overload, Map<String, Object> given) {
        Parameter[] parameters = overload.getParameters();
        var ordered = new ArrayList<>();
        for (Parameter parameter : parameters) {
            if (given.containsKey(parameter.getName())) ordered.add(given.get(parameter.getName()));
        }
        if (ordered.size() == given.size()) {
            boolean noMore = overload.isVarArgs() && !given.containsKey(parameters[parameters.length - 1].getName());
            if (noMore) ordered.add(List.of());
            return ordered.size() == parameters.length ? ordered : null;
        }
        boolean byPosition =
            given.size() == 1 && given.get("args") instanceof List<?> all && all.size() == parameters.length;
        return byPosition ? Json.list(given.get("args")) : null;
    }

    static Object[] values(Executable overload, Map<String, Object> given, Arguments arguments) throws Exception {
        Parameter[] parameters = overload.getParameters();
        Object[] values = inOrder(overload, given).toArray();
        for (int i = 0; i < values.length; i++) {
            try {
                values[i] = arguments.convert(values[i], parameters[i].getParameterizedType());
            } catch (Fault fault) {
                throw new Fault(fault.type, parameters[i].getName() + ": " + fault.getMessage());
            }
        }
        return values;
    }

    static Object invoke(Executable overload, Object self, Object[] values) throws ReflectiveOperationException {
        if (overload instanceof Method method) return Library.accessible(method).invoke(self, values);
        return ((Constructor<?>) overload).newInstance(values);
    }

    static String shortName(Type type) {
        return type.getTypeName().replaceAll("[\\w.]+[.$]", "");
    }

    static String signature(Executable overload) {
        var words = new ArrayList<String>(needsSelf(overload) ? List.of("self") : List.of());
        for (Parameter each : overload.getParameters()) {
            words.add(shortName(each.getParameterizedType()) + (each.isNamePresent() ? " " + each.getName() : ""));
        }
        return "(" + String.join(", ", words) + ")";
    }
}
