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
        MAX_NODES = 4000,
        MAX_LEVELS = 12;

    private final Set<Object> open = Collections.newSetFromMap(new IdentityHashMap<>());
    private int nodes;
    final Object json;
    /** It holds something whose state cannot be read, such as a Random or a stream. */
    boolean hidesState;
    /** What the description leaves out. */
    final Set<String> gaps = new TreeSet<>();

    Digest(Object value) {
        json = describe(value, 0);
        if (hidesState) gaps.add("objects whose state cannot be read");
    }

    static String checksum(byte[] bytes) {
        try {
            return new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(bytes)).toString(36);
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private static String ofText(String text) {
        return FirstEdition.WANTED ? FirstEdition.ofText(text) : Contents.portable(text);
    }

    private static Object ofBytes(byte[] bytes) {
        return FirstEdition.WANTED ? FirstEdition.ofBytes(bytes) : Json.object("hash", checksum(bytes));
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
            return bytes.length == 0 ? List.of() : ofBytes(bytes);
        }
        if (value instanceof char[] letters) return ofText(new String(letters));
        if (level > MAX_LEVELS || ++nodes > MAX_NODES) {
            gaps.add("the content of inner objects");
            return "<more>";
        }
        if (!open.add(value)) return "<more>";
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
            return FirstEdition.WANTED ? FirstEdition.sums(value) : hashed(value);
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
        if (described.size() < items.size()) gaps.add("the items after the first " + described.size());
        return FirstEdition.WANTED ? FirstEdition.ofItems(described, items.size()) : described;
    }

    /** Many numbers as a hash of all of them, each rounded to the tolerance. */
    private static Object hashed(Object array) {
        long hash = 0;
        int length = Array.getLength(array);
        for (int i = 0; i < length; i++) {
            long bits;
            if (array instanceof double[] || array instanceof float[]) {
                bits = (Double.doubleToLongBits(Array.getDouble(array, i) + 0.0) + (1L << 27)) >> 28;
            } else {
                bits = array instanceof boolean[] flags ? (flags[i] ? 1 : 0) : Array.getLong(array, i);
            }
            hash = Long.rotateLeft((hash ^ bits) * 0x9E3779B97F4A7C15L, 31);
        }
        return Json.object("length", length, "hash", Long.toHexString(hash));
    }

    private Object describeFields(Object value, int level) throws ReflectiveOperationException {
        var fields = new TreeMap<String, Object>();
        Class<?> owner = value.getClass();
        for (; !Library.isPlatform(owner); owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (Library.isStatic(field) || (FirstEdition.WANTED && FirstEdition.skips(field))) continue;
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
