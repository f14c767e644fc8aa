package toolrosella;

import java.io.*;
import java.lang.reflect.*;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.*;
import java.util.*;

/** The state of an object, read from its fields, apart from the code that makes replies. */
final class Digest {

    private static final int MAX_WHOLE = 200,
        STRETCHES = 40,
        MAX_NODES = 4000,
        MAX_LEVELS = 12,
        MAX_READ = 2_000_000;

    private final Set<Object> open = Collections.newSetFromMap(new IdentityHashMap<>());
    private int nodes;
    final Object json;
    /** It holds something whose state cannot be read, such as a Random or a stream. */
    boolean hidesState;

    Digest(Object value) {
        json = describe(value, 0);
    }

    static String checksum(byte[] bytes) {
        try {
            return new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(bytes)).toString(36);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Where a file lies differs between the example and its replay. */
    static String ofText(String text) {
        String portable = text.contains("/") ? text.replaceAll("(?<![\\w/])(/|examples/)\\S*/", "") : text;
        return portable.length() <= 2000
            ? portable
            : checksum(portable.getBytes(java.nio.charset.StandardCharsets.UTF_8));
    }

    private Object describe(Object value, int level) {
        if (
            value instanceof String ||
            value instanceof Character ||
            value instanceof StringBuilder ||
            value instanceof StringWriter
        ) {
            return ofText(value.toString());
        }
        if (Results.isScalar(value)) return value;
        if (value instanceof Enum<?> constant) return constant.name();
        if (value instanceof File || value instanceof Path) return new File(value.toString()).getName();
        if (value instanceof byte[] bytes) {
            return bytes.length == 0 ? List.of() : checksum(Arrays.copyOf(bytes, Math.min(bytes.length, MAX_READ)));
        }
        if (value instanceof char[] letters) return ofText(new String(letters));
        if (level > MAX_LEVELS || ++nodes > MAX_NODES || !open.add(value)) return "<more>";
        try {
            return describeParts(value, level + 1);
        } catch (RuntimeException | ReflectiveOperationException | LinkageError unreadable) {
            hidesState = true;
            return "<unreadable>";
        } finally {
            open.remove(value);
        }
    }

    private Object describeParts(Object value, int level) throws ReflectiveOperationException {
        Class<?> type = value.getClass();
        if (type.isArray() && type.getComponentType().isPrimitive() && Array.getLength(value) > MAX_WHOLE) {
            return sums(value);
        }
        if (type.isArray()) return describeItems(Results.itemsOf(value), level, false);
        if (type.isHidden() || Proxy.isProxyClass(type)) return "<function>";
        if (!Library.isPlatform(type)) return describeFields(value, level);
        if (value instanceof Optional<?> optional) return describe(optional.orElse(null), level);
        if (value instanceof Number || value instanceof BitSet || type.getName().startsWith("java.time.")) {
            return value.toString();
        }
        if (value instanceof Date date) return date.getTime();
        if (value instanceof Calendar calendar) return calendar.getTimeInMillis();
        if (value instanceof TimeZone zone) return zone.getRawOffset();
        if (value instanceof Locale) return value.toString();
        if (value instanceof ByteArrayOutputStream stream) return describe(stream.toByteArray(), level);
        if (value instanceof Collection || value instanceof Map || value instanceof Map.Entry) {
            return describeContainer(value, level);
        }
        hidesState = true;
        return "<opaque>";
    }

    private Object describeContainer(Object value, int level) {
        if (value instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(describe(entry.getKey(), level), describe(entry.getValue(), level));
        }
        return describeItems(
            value instanceof Map<?, ?> map ? map.entrySet() : (Collection<?>) value,
            level,
            value instanceof Map || value instanceof Set
        );
    }

    private Object describeItems(Collection<?> items, int level, boolean unordered) {
        var described = new ArrayList<>();
        for (Iterator<?> each = items.iterator(); each.hasNext() && described.size() < 10 * MAX_NODES; ) {
            described.add(describe(each.next(), level));
        }
        if (unordered) described.sort(Comparator.comparing(Json::write));
        if (described.size() <= MAX_WHOLE) return described;
        if (described.stream().allMatch(Number.class::isInstance)) {
            return sums(
                described
                    .stream()
                    .mapToDouble(each -> ((Number) each).doubleValue())
                    .toArray()
            );
        }
        return Json.object("length", items.size(), "hash", checksum(Json.write(described).getBytes()));
    }

    /** Signs are summed apart, so that no sum cancels to rounding noise. The weights make order count. */
    private static Object sums(Object array) {
        int length = Array.getLength(array),
            step = 1 + length / MAX_READ;
        double[] sums = new double[2 * STRETCHES];
        for (long i = 0; i < length; i += step) {
            double number =
                array instanceof boolean[] flags ? (flags[(int) i] ? 1 : 0) : Array.getDouble(array, (int) i);
            sums[2 * (int) ((i * STRETCHES) / length) + (number < 0 ? 1 : 0)] +=
                number * (1 + ((i * 0.6180339887) % 1));
        }
        return Json.object("length", length, "sums", Arrays.stream(sums).boxed().toList());
    }

    private Object describeFields(Object value, int level) throws ReflectiveOperationException {
        var fields = new TreeMap<String, Object>();
        Class<?> owner = value.getClass();
        for (; !Library.isPlatform(owner); owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (
                    Library.isStatic(field) ||
                    field.getName().matches("(?i)hash(code)?|.*(startTime|timestamp|millis|nanos)")
                ) {
                    continue;
                }
                field.setAccessible(true);
                fields.putIfAbsent(field.getName(), describe(field.get(value), level));
            }
        }
        boolean inheritsItems =
            (value instanceof Collection || value instanceof Map) &&
            !Modifier.isAbstract(owner.getModifiers()) &&
            owner != Object.class;
        if (inheritsItems) fields.put("<items>", describeContainer(value, level));
        else hidesState |= owner != Object.class && !Modifier.isAbstract(owner.getModifiers());
        return Json.object("type", value.getClass().getName(), "fields", fields);
    }
}
