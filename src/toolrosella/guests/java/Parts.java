package toolrosella;

import java.lang.reflect.*;
import java.util.*;
import java.util.regex.*;

/** The public parts of an object, for `inspect`: fields, getters, items and entries. */
final class Parts {

    private static final Pattern PART = Pattern.compile(
        "\\G(?:\\.?([\\w$]+)(?:\\(\\))?|\\[\\s*(?:'([^']*)'|\"([^\"]*)\"|([^\\]]*))\\s*\\])"
    );
    private static final Pattern SLICE = Pattern.compile("(-?\\d{1,9})?\\s*:\\s*(-?\\d{1,9})?");
    private static final int MAX_ITEMS = 5_000_000;
    private static final Map<Iterator<?>, List<Object>> READ = new WeakHashMap<>();

    private Parts() {}

    static Object partOf(Object value, String path) throws ReflectiveOperationException {
        Matcher part = PART.matcher(path.strip());
        int end = 0;
        for (; part.find(); end = part.end()) {
            String name = part.group(1) != null ? part.group(1) : part.group(2) != null ? part.group(2) : part.group(3);
            if (name != null) value = member(value, name);
            else for (String key : part.group(4).split(",")) value = item(value, key.strip());
        }
        if (end < path.strip().length()) {
            throw Fault.invalid("The path " + path + " should look like name[0].other or [2:5].");
        }
        return value;
    }

    /** The fields that are public or have a getter. Other getters may compute or consume, so they wait to be asked. */
    static Set<String> storedNames(Class<?> type) {
        var names = new LinkedHashSet<String>();
        for (Field field : fieldsOf(type)) {
            if (!Library.isStatic(field) && (isOpen(field, type) || getter(type, field.getName()) != null)) names.add(
                field.getName()
            );
        }
        return names;
    }

    private static Method getter(Class<?> type, String name) {
        boolean isAccessor = type.isRecord() || name.matches("(get|is)[A-Z].*|size|length");
        for (Method method : type.getMethods()) {
            String own = method.getName();
            boolean named =
                own.equalsIgnoreCase("get" + name) ||
                own.equalsIgnoreCase("is" + name) ||
                (isAccessor && own.equals(name));
            if (named && isQuery(method) && !own.equals("getNext")) return Library.accessible(method);
        }
        return null;
    }

    private static boolean isQuery(Method method) {
        boolean reads = method.getParameterCount() == 0 && method.getReturnType() != void.class;
        return reads && !Library.isStatic(method) && method.getDeclaringClass() != Object.class;
    }

    /** A method named as a field may be its accessor or may change it, so only the field is read. */
    private static boolean isOpen(Field field, Class<?> type) {
        if (Modifier.isPublic(field.getModifiers())) return true;
        return Arrays.stream(type.getMethods()).anyMatch(
            method ->
                method.getName().equals(field.getName()) && isQuery(method) && method.getReturnType() == field.getType()
        );
    }

    private static List<Field> fieldsOf(Class<?> type) {
        var fields = new ArrayList<Field>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            fields.addAll(List.of(owner.getDeclaredFields()));
        }
        fields.removeIf(field -> field.isSynthetic() || !field.trySetAccessible());
        return fields;
    }

    static Object member(Object value, String name) throws ReflectiveOperationException {
        if (value == null || value instanceof Class) throw new Fault("KeyError", value + " has no part " + name + ".");
        if (value instanceof Map<?, ?> map) {
            for (var entry : map.entrySet()) if (String.valueOf(entry.getKey()).equals(name)) return entry.getValue();
        }
        if (name.equals("length") && value.getClass().isArray()) return Array.getLength(value);
        Method getter = getter(value.getClass(), name);
        for (Field field : fieldsOf(value.getClass())) {
            if (!field.getName().equals(name)) continue;
            boolean isRead = getter == null ? isOpen(field, value.getClass()) : Modifier.isPublic(field.getModifiers());
            if (isRead) return field.get(value);
        }
        if (getter != null) return getter.invoke(value);
        if (name.equals("items") && value instanceof Iterable) return sequence(value, MAX_ITEMS);
        Object known = value instanceof Map<?, ?> map ? map.keySet() : storedNames(value.getClass());
        throw new Fault(
            "KeyError",
            "This " + value.getClass().getSimpleName() + " has no part " + name + ". It has " + Json.brief(known) + "."
        );
    }

    static Object item(Object value, String key) throws ReflectiveOperationException {
        Matcher slice = SLICE.matcher(key);
        if (value instanceof Map || !(slice.matches() || key.matches("-?\\d{1,9}"))) return member(value, key);
        if (!slice.matches()) {
            int index = Integer.parseInt(key);
            List<Object> items = sequence(value, index < 0 ? MAX_ITEMS : index + 1);
            return items.get(position(index, items.size()));
        }
        int start = slice.group(1) == null ? 0 : Integer.parseInt(slice.group(1));
        int stop = slice.group(2) == null ? MAX_ITEMS : Integer.parseInt(slice.group(2));
        List<Object> items = sequence(value, start < 0 || stop < 0 ? MAX_ITEMS : stop);
        int from = bounded(start, items.size()),
            to = Math.max(from, slice.group(2) == null ? items.size() : bounded(stop, items.size()));
        return value instanceof CharSequence text
            ? text.subSequence(from, to)
            : new ArrayList<>(items.subList(from, to));
    }

    private static int bounded(int index, int size) {
        return Math.max(0, Math.min(index < 0 ? index + size : index, size));
    }

    static int position(int index, int size) {
        if (index >= size || index < -size) throw new Fault("IndexError", "There are only " + size + " items.");
        return index < 0 ? index + size : index;
    }

    /** At least the first `count` items, if there are that many. An iterator keeps what was read from it. */
    static List<Object> sequence(Object value, int count) {
        List<Object> items = Results.itemsOf(
            value instanceof CharSequence text ? text.toString().toCharArray() : value
        );
        if (items != null) return items;
        Iterator<?> iterator =
            value instanceof Iterator<?> own ? own : value instanceof Iterable<?> all ? all.iterator() : null;
        if (iterator == null) {
            throw new Fault(
                "TypeError",
                "This " + (value == null ? "null" : value.getClass().getSimpleName()) + " has no items."
            );
        }
        items = READ.computeIfAbsent(iterator, key -> new ArrayList<>());
        while (items.size() < Math.min(count, MAX_ITEMS) && iterator.hasNext()) items.add(iterator.next());
        if (items.size() == MAX_ITEMS) {
            throw new Fault("LimitExceeded", "It has over " + MAX_ITEMS + " items. Take a slice from its start.");
        }
        return items;
    }
}
