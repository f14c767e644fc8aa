package toolrosella;

import java.io.*;
import java.lang.reflect.*;
import java.math.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;

/** JSON made into the Java types of one overload. `cost` says how far the values had to be stretched. */
final class Arguments {

    static final List<Class<?>> PRIMITIVES = List.of(
        int.class,
        long.class,
        double.class,
        float.class,
        short.class,
        byte.class,
        char.class,
        boolean.class
    );
    private static final Pattern HANDLE = Pattern.compile("obj_[0-9a-f]{32}");
    private static final Set<String> SPECIAL_NUMBERS = Set.of("NaN", "Infinity", "-Infinity");
    private static final List<Class<?>> WHOLE = List.of(
        Integer.class,
        Long.class,
        Double.class,
        Float.class,
        Short.class,
        Byte.class,
        BigInteger.class,
        BigDecimal.class
    );
    private static final List<Class<?>> FRACTIONAL = List.of(Double.class, Float.class, BigDecimal.class);
    private static final int LOOSE = 10,
        BUILT = 30;

    /** An object itself, where JSON is expected. */
    record Live(Object value) {}

    /** What arguments are read against. While `trying`, nothing is built or opened. */
    record Scope(Library library, Map<String, Object> handles, Tables tables, List<Flushable> outputs) {}

    private final Scope scope;
    private final boolean trying;
    int cost;

    Arguments(Scope scope, boolean trying) {
        this.scope = scope;
        this.trying = trying;
    }

    static boolean isHandle(Object json) {
        return json instanceof String text && HANDLE.matcher(text).matches();
    }

    static Class<?> raw(Type type) {
        if (type instanceof ParameterizedType generic) return raw(generic.getRawType());
        if (type instanceof GenericArrayType array) return raw(array.getGenericComponentType()).arrayType();
        if (type instanceof WildcardType wildcard) return raw(wildcard.getUpperBounds()[0]);
        return type instanceof TypeVariable<?> variable ? raw(variable.getBounds()[0]) : (Class<?>) type;
    }

    Object convert(Object json, Type type) throws Exception {
        Class<?> wanted = raw(type);
        if (json == null && !wanted.isPrimitive()) return null;
        if (json instanceof Live live) return fromObject(live.value(), type);
        if (isHandle(json)) {
            if (!scope.handles().containsKey(json)) throw new Fault("UnknownHandle", json + " names no object here.");
            return fromObject(scope.handles().get(json), type);
        }
        if (json instanceof Map<?, ?> map && map.containsKey("$kind")) return fromKind(Json.map(json), type);
        if (json instanceof Boolean && Library.boxed(wanted).isInstance(json)) return json;
        if (json instanceof Number number) return fromNumber(number, Library.boxed(wanted));
        if (json instanceof String text) return fromText(text, type);
        if (json instanceof List<?> items) return fromList(items, type);
        if (json instanceof Map) return fromMap(Json.map(json), type);
        throw mismatch(json, type);
    }

    private static Fault mismatch(Object json, Type type) {
        return Fault.invalid(Json.brief(json) + " is not a " + Calls.shortName(type) + ".");
    }

    private Object fromObject(Object value, Type type) throws Exception {
        Class<?> wanted = Library.boxed(raw(type));
        if (value == null) return convert(null, type);
        if (wanted.isInstance(value)) {
            for (Class<?> own = value.getClass(); own != wanted && own != null; own = own.getSuperclass()) cost++;
            return value;
        }
        cost += LOOSE;
        Object plain = Results.plainOrNull(value);
        if (plain == null) {
            throw Fault.invalid(
                "It is a " + Library.nameOf(value.getClass()) + ", not a " + Calls.shortName(type) + "."
            );
        }
        return convert(plain, type);
    }

    private Object fromKind(Map<String, Object> form, Type type) throws Exception {
        Object value = form.get("value");
        switch (String.valueOf(form.get("$kind"))) {
            case "array", "series", "table":
                return convert(
                    value instanceof String file && !isHandle(file) ? scope.tables().read(file, form, type) : value,
                    type
                );
            case "tuple", "set", "datetime", "path":
                return convert(value, type);
            case "scalar": // one of NumPy's, as a Python toolkit hands it over; a time's bare number would lose its unit
                if (String.valueOf(form.get("dtype")).matches("(datetime|timedelta).*")) throw mismatch(form, type);
                return convert(value, type);
            case "dict":
                return value instanceof List<?> pairs ? fromPairs(pairs, type) : convert(value, type);
            case "text":
                return convert(new Live(Files.readString(Path.of(String.valueOf(value)))), type);
            case "symbol":
                return fromObject(scope.library().symbol(String.valueOf(value)), type);
            case "function":
                return Lambda.implement(String.valueOf(value), raw(type));
            case "part":
                return fromObject(Parts.partOf(convert(value, Object.class), String.valueOf(form.get("path"))), type);
            case "typed":
                Class<?> exact = scope.library().findClass(String.valueOf(form.get("type")));
                if (exact == null || !Library.boxed(raw(type)).isAssignableFrom(Library.boxed(exact))) {
                    throw mismatch(form, type);
                }
                cost += exact == raw(type) ? 0 : 1;
                return new Arguments(scope, trying).convert(value, exact);
            default:
                throw Fault.invalid(
                    "Java has no $kind " +
                        Json.brief(form.get("$kind")) +
                        ". It has array, series, table, tuple, set, dict, datetime, text, function, symbol and typed."
                );
        }
    }

    private Object fromNumber(Number number, Class<?> wanted) throws Exception {
        List<Class<?>> order = number instanceof Double ? FRACTIONAL : WHOLE;
        cost += order.contains(wanted) ? order.indexOf(wanted) : LOOSE;
        if (wanted == Double.class) return number.doubleValue();
        if (wanted == Float.class) return number.floatValue();
        if (wanted == Random.class) return new Random((Long) fromNumber(number, Long.class));
        if (!WHOLE.contains(wanted)) {
            Number natural =
                number instanceof Long whole && whole == whole.intValue() ? (Number) whole.intValue() : number;
            if (wanted.isInstance(natural)) return natural;
            throw mismatch(number, wanted);
        }
        try {
            var exact = new BigDecimal(number.toString());
            if (wanted == Integer.class) return exact.intValueExact();
            if (wanted == Long.class) return exact.longValueExact();
            if (wanted == Short.class) return exact.shortValueExact();
            if (wanted == Byte.class) return exact.byteValueExact();
            return wanted == BigInteger.class ? exact.toBigIntegerExact() : exact;
        } catch (ArithmeticException | NumberFormatException unfit) {
            throw Fault.invalid(number + " does not fit in a whole number of type " + wanted.getSimpleName() + ".");
        }
    }

    private Object fromText(String text, Type type) throws Exception {
        Class<?> wanted = Library.boxed(raw(type));
        cost += wanted == String.class ? 0 : wanted.isInstance(text) ? 2 : 3;
        if (wanted.isInstance(text)) return text;
        if (wanted == Character.class && text.length() == 1) return text.charAt(0);
        if (wanted == char[].class) return text.toCharArray();
        if (FRACTIONAL.contains(wanted) && SPECIAL_NUMBERS.contains(text)) {
            return fromNumber(Double.valueOf(text), wanted);
        }
        if (wanted.isEnum()) return constant(text, wanted);
        if (wanted == File.class) return new File(text);
        if (wanted == Path.class) return Path.of(text);
        cost += LOOSE;
        if (wanted == byte[].class) return text.getBytes(java.nio.charset.StandardCharsets.UTF_8);
        if (wanted.isArray() || Collection.class.isAssignableFrom(wanted)) {
            if (!Files.isRegularFile(Path.of(text))) {
                throw Fault.invalid(Json.brief(text) + " is neither a list nor a table file.");
            }
            return convert(scope.tables().read(text, Map.of(), type), type);
        }
        if (Closeable.class.isAssignableFrom(wanted) && Library.isPlatform(wanted)) {
            return trying ? null : opened(text, wanted);
        }
        if (Texts.canRead(wanted)) return Texts.read(text, wanted);
        return builtFromOne(text, type);
    }

    private static Object constant(String name, Class<?> type) {
        Object[] constants = type.getEnumConstants();
        return Arrays.stream(constants)
            .filter(each -> ((Enum<?>) each).name().equals(name))
            .findFirst()
            .orElseThrow(() -> Fault.invalid(Json.brief(name) + " is not one of " + Arrays.toString(constants) + "."));
    }

    private Object opened(String file, Class<?> wanted) throws IOException {
        if (wanted.isAssignableFrom(BufferedReader.class)) return Files.newBufferedReader(Path.of(file));
        if (wanted.isAssignableFrom(BufferedInputStream.class)) {
            return new BufferedInputStream(new FileInputStream(file));
        }
        Flushable output;
        if (wanted.isAssignableFrom(PrintWriter.class)) output = new PrintWriter(file);
        else if (wanted.isAssignableFrom(BufferedWriter.class)) output = Files.newBufferedWriter(Path.of(file));
        else if (wanted.isAssignableFrom(PrintStream.class)) output = new PrintStream(file);
        else throw mismatch(file, wanted);
        scope.outputs().add(output);
        return output;
    }

    private Object fromList(List<?> items, Type type) throws Exception {
        Class<?> wanted = raw(type);
        if (wanted.isArray()) {
            Type itemType =
                type instanceof GenericArrayType generic
                    ? generic.getGenericComponentType()
                    : wanted.getComponentType();
            Object array = Array.newInstance(wanted.getComponentType(), items.size());
            List<Object> values = each(items, itemType);
            for (int i = 0; i < values.size(); i++) Array.set(array, i, values.get(i));
            return array;
        }
        var kinds = List.<Collection<Object>>of(
            new ArrayList<>(),
            new LinkedHashSet<>(),
            new LinkedList<>(),
            new TreeSet<>(),
            new Vector<>()
        );
        for (Collection<Object> collection : kinds) {
            if (!wanted.isInstance(collection)) continue;
            cost += wanted == Object.class ? LOOSE : 1;
            collection.addAll(each(items, parameter(type, 0)));
            return collection;
        }
        return builtFromOne(items, type);
    }

    /** A list costs as much as its dearest item, so that its length does not count. */
    private List<Object> each(List<?> items, Type type) throws Exception {
        var values = new ArrayList<>(items.size());
        int before = cost,
            most = cost;
        for (Object item : items) {
            cost = before;
            values.add(convert(item, type));
            most = Math.max(most, cost);
        }
        cost = most;
        return values;
    }

    private static Type parameter(Type type, int position) {
        return type instanceof ParameterizedType generic && generic.getActualTypeArguments().length > position
            ? generic.getActualTypeArguments()[position]
            : Object.class;
    }

    private Object fromMap(Map<String, Object> map, Type type) throws Exception {
        if (!raw(type).isAssignableFrom(LinkedHashMap.class) && !raw(type).isAssignableFrom(TreeMap.class)) {
            return built(map, type);
        }
        boolean numbered = Number.class.isAssignableFrom(raw(parameter(type, 0)));
        var pairs = new ArrayList<List<Object>>();
        try {
            map.forEach((key, value) -> pairs.add(Arrays.asList(numbered ? new BigDecimal(key) : key, value)));
        } catch (NumberFormatException notNumber) {
            throw mismatch(map, type);
        }
        return fromPairs(pairs, type);
    }

    private Object fromPairs(List<?> pairs, Type type) throws Exception {
        Map<Object, Object> map = raw(type).isAssignableFrom(LinkedHashMap.class)
            ? new LinkedHashMap<>()
            : new TreeMap<>();
        if (!raw(type).isInstance(map)) throw mismatch(pairs, type);
        for (Object pair : pairs) {
            if (!(pair instanceof List<?> both) || both.size() != 2) {
                throw Fault.invalid("A dict is an object, or a list of pairs.");
            }
            map.put(convert(both.get(0), parameter(type, 0)), convert(both.get(1), parameter(type, 1)));
        }
        return map;
    }

    /** A library's own array or name, from a constructor that takes just that. */
    private Object builtFromOne(Object json, Type type) throws Exception {
        if (Library.isPlatform(raw(type)) || cost >= 3 * BUILT) throw mismatch(json, type);
        for (Executable constructor : Library.targetIn(raw(type), null).overloads()) {
            Class<?>[] taken = constructor.getParameterTypes();
            boolean fits =
                taken.length == 1 &&
                (json instanceof String
                    ? taken[0] == String.class
                    : taken[0].isArray() || taken[0].isAssignableFrom(List.class));
            if (fits) return built(Json.object("args", List.of(json)), type);
        }
        throw mismatch(json, type);
    }

    Object built(Map<String, Object> arguments, Type type) throws Exception {
        Library.Target constructors = Library.targetIn(raw(type), null);
        if (!Library.isReachable(raw(type)) || constructors.overloads().isEmpty()) {
            throw Fault.invalid(
                "A " +
                    Calls.shortName(type) +
                    " has no public constructor. Pass the handle of one that a tool returned."
            );
        }
        Executable chosen = Calls.choose(constructors, arguments, false, scope);
        cost += BUILT;
        return trying ? null : Calls.invoke(chosen, null, Calls.values(chosen, arguments, this));
    }
}
