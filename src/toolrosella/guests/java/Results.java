package toolrosella;

import java.io.File;
import java.lang.reflect.*;
import java.math.*;
import java.nio.file.Path;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.*;

/** Values as clients see them. */
final class Results {

    private static final int MAX_CHARACTERS = 11_000,
        MAX_LEVELS = 8;
    private static final int[] ITEM_LIMITS = { 3000, 200, 30, 8, 2 }; // tried in turn, until the result fits
    private static final Set<Class<?>> SCALARS = Set.of(
        String.class,
        Character.class,
        Boolean.class,
        Double.class,
        Float.class,
        Long.class,
        Integer.class,
        Short.class,
        Byte.class
    );

    private final int limit;
    private long room;
    private boolean plain = true,
        truncated;

    private Results(int limit) {
        this.limit = limit;
        room = 2L * limit + 300;
    }

    /** Whether JSON says all that there is to say, so that no handle is needed. */
    static boolean isScalar(Object value) {
        return value == null || SCALARS.contains(value.getClass());
    }

    static Object present(Object value, String handle) {
        Object shown = "Too large. Use inspect.";
        boolean truncated = true;
        for (int limit : ITEM_LIMITS) {
            var view = new Results(limit);
            Object json = view.show(value, 0);
            if (Json.write(json).length() > MAX_CHARACTERS) continue;
            if (view.plain && !view.truncated) return json;
            shown = json;
            truncated = view.truncated;
            break;
        }
        var result = Json.object("handle", handle, "type", Library.nameOf(value.getClass()), "value", shown);
        if (truncated) result.put("truncated", true);
        return result;
    }

    /** The whole of a number, text or container of them as JSON; null for anything else. */
    static Object plainOrNull(Object value) {
        if (
            !isScalar(value) &&
            !Library.isPlatform(value.getClass()) &&
            !value.getClass().isArray() &&
            !(value instanceof Enum)
        ) {
            return null;
        }
        var view = new Results(Integer.MAX_VALUE);
        Object json = view.show(value, 0);
        return view.plain && !view.truncated ? json : null;
    }

    /** The whole public content. An object that is only a sequence gives its items. */
    static Object content(Object value) {
        var view = new Results(5_000_000);
        Object json = view.show(
            value instanceof Iterable<?> items && !(value instanceof Path) ? view.first(items.iterator()) : value,
            0
        );
        if (view.truncated) {
            throw new Fault("LimitExceeded", "It is too large or too deeply nested to copy. Take a part with `path`.");
        }
        return json;
    }

    /** The items of an array or a collection, or null. */
    static List<Object> itemsOf(Object value) {
        if (value instanceof Collection<?> items) {
            return value instanceof List ? Json.list(value) : new ArrayList<>(items);
        }
        if (value == null || !value.getClass().isArray()) return null;
        return new AbstractList<>() {
            public Object get(int index) {
                return Array.get(value, index);
            }

            public Object set(int index, Object item) {
                Array.set(value, index, item);
                return null;
            }

            public int size() {
                return Array.getLength(value);
            }
        };
    }

    private Object show(Object value, int level) {
        room--;
        if (value == null || value instanceof Boolean || value instanceof Double || value instanceof BigInteger) {
            return value;
        }
        if (value instanceof Float) return Double.valueOf(value.toString());
        if (value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte) {
            return ((Number) value).longValue();
        }
        if (value instanceof Enum<?> constant) return constant.name();
        if (value instanceof Optional<?> optional) return show(optional.orElse(null), level);
        if (value instanceof BigDecimal exact) {
            return exact.precision() <= 15 && Math.abs(exact.scale()) < 250
                ? (Object) exact.doubleValue()
                : exact.toString();
        }
        if (value instanceof char[] letters) return text(new String(letters));
        if (Texts.typeOf(value) != null) return Texts.write(value);
        if (isText(value)) return text(value.toString());
        if (level > MAX_LEVELS || room < 0) {
            truncated = true;
            return "<" + value.getClass().getSimpleName() + ">";
        }
        plain &= value.getClass().isArray() || Library.isPlatform(value.getClass());
        if (itemsOf(value) != null) return shown(first(itemsOf(value).iterator()), level);
        if (value instanceof Map<?, ?> map) return showMap(map, level);
        plain = false;
        return showObject(value, level);
    }

    private static boolean isText(Object value) {
        return (
            Library.isPlatform(value.getClass()) &&
            (value instanceof CharSequence ||
                value instanceof Character ||
                value instanceof File ||
                value instanceof Path ||
                value instanceof TemporalAccessor ||
                value instanceof TemporalAmount)
        );
    }

    private String text(String text) {
        if (text.length() <= 50L * limit) return text;
        truncated = true;
        return text.substring(0, 50 * limit);
    }

    private List<Object> first(Iterator<?> items) {
        var first = new ArrayList<>();
        while (first.size() < limit && items.hasNext()) first.add(items.next());
        truncated |= items.hasNext();
        return first;
    }

    private List<Object> shown(List<Object> items, int level) {
        items.replaceAll(item -> show(item, level + 1));
        return items;
    }

    private Object showMap(Map<?, ?> map, int level) {
        var shown = Json.object();
        var pairs = new ArrayList<>();
        for (Object each : first(map.entrySet().iterator())) {
            Object key = show(((Map.Entry<?, ?>) each).getKey(), level + 1),
                value = show(((Map.Entry<?, ?>) each).getValue(), level + 1);
            pairs.add(Arrays.asList(key, value));
            if (!(key instanceof Map || key instanceof List)) shown.put(String.valueOf(key), value);
        }
        return shown.size() == pairs.size() ? shown : pairs;
    }

    private Object showObject(Object value, int level) {
        var shown = Json.object();
        for (String name : Parts.storedNames(value.getClass())) {
            try {
                Object part = Parts.member(value, name);
                if (part != value) shown.put(name, show(part, level + 1));
            } catch (ReflectiveOperationException refused) {
                shown.put(
                    name,
                    "<" + (refused.getCause() == null ? refused : refused.getCause()).getClass().getSimpleName() + ">"
                );
            }
        }
        try {
            // An object that is its own iterator, or a stream, would be used up.
            boolean repeatable =
                value instanceof Iterable && !(value instanceof Iterator || value instanceof AutoCloseable);
            if (repeatable) shown.put("items", shown(first(((Iterable<?>) value).iterator()), level));
            boolean describesItself = value.getClass().getMethod("toString").getDeclaringClass() != Object.class;
            if (describesItself && (shown.isEmpty() || (level == 0 && !repeatable && !truncated))) {
                shown.put("text", text(String.valueOf(value.toString())));
            }
        } catch (NoSuchMethodException | RuntimeException unready) {
            truncated = true;
        }
        return shown;
    }
}
