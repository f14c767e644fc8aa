package toolrosella;

import java.math.BigInteger;
import java.util.*;

/** JSON as maps, lists, strings, booleans and numbers: Long or BigInteger if written whole, else Double. */
final class Json {

    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    /** The text comes from the host, so it is well formed. */
    static Map<String, Object> parse(String text) {
        return map(new Json(text).value());
    }

    static Map<String, Object> object(Object... keysAndValues) {
        var object = new LinkedHashMap<String, Object>();
        for (int i = 0; i < keysAndValues.length; i += 2) object.put((String) keysAndValues[i], keysAndValues[i + 1]);
        return object;
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> map(Object value) {
        return value == null ? new LinkedHashMap<>() : (Map<String, Object>) value;
    }

    @SuppressWarnings("unchecked")
    static <T> List<T> list(Object value) {
        return value == null ? new ArrayList<>() : (List<T>) value;
    }

    static String write(Object value) {
        var out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    static String brief(Object value) {
        String text = write(value);
        return text.length() > 80 ? text.substring(0, 80) + "..." : text;
    }

    private static void write(Object value, StringBuilder out) {
        if (value instanceof Map<?, ?> map) {
            out.append('{');
            map.forEach((key, item) -> {
                quote(String.valueOf(key), out);
                write(item, out.append(':'));
                out.append(',');
            });
            close(out, '}');
        } else if (value instanceof Collection<?> items) {
            out.append('[');
            for (Object item : items) {
                write(item, out);
                out.append(',');
            }
            close(out, ']');
        } else if (value instanceof Double || value instanceof Float) {
            if (Double.isFinite(((Number) value).doubleValue())) out.append(value);
            else quote(value.toString(), out);
        } else if (value == null || value instanceof Boolean || value instanceof Number) {
            out.append(value);
        } else {
            quote(value.toString(), out);
        }
    }

    private static void close(StringBuilder out, char bracket) {
        if (out.charAt(out.length() - 1) == ',') out.setLength(out.length() - 1);
        out.append(bracket);
    }

    private static void quote(String text, StringBuilder out) {
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '"' || c == '\\') out.append('\\').append(c);
            else if (c == '\n') out.append("\\n");
            else if (c < ' ') out.append(String.format("\\u%04x", (int) c));
            else out.append(c);
        }
        out.append('"');
    }

    private Object value() {
        return switch (next()) {
            case '"' -> string();
            case '[' -> items(']');
            case '{' -> object(items('}').toArray());
            default -> word();
        };
    }

    private char next() {
        while (",: \t\r\n".indexOf(text.charAt(at)) >= 0) at++;
        return text.charAt(at);
    }

    private List<Object> items(char end) {
        var items = new ArrayList<>();
        for (at++; next() != end; ) items.add(value());
        at++;
        return items;
    }

    private String string() {
        var out = new StringBuilder();
        for (at++; text.charAt(at) != '"'; at++) {
            char c = text.charAt(at);
            if (c != '\\') {
                out.append(c);
            } else if ((c = text.charAt(++at)) == 'u') {
                out.append((char) Integer.parseInt(text, at + 1, at + 5, 16));
                at += 4;
            } else {
                int escape = "ntrbf".indexOf(c);
                out.append(escape < 0 ? c : "\n\t\r\b\f".charAt(escape));
            }
        }
        at++;
        return out.toString();
    }

    private Object word() {
        int start = at;
        while (",]} \t\r\n".indexOf(text.charAt(at)) < 0) at++;
        String word = text.substring(start, at);
        if (word.equals("null")) return null;
        if (word.equals("true") || word.equals("false")) return Boolean.valueOf(word);
        if (word.contains(".") || word.contains("e") || word.contains("E")) return Double.valueOf(word);
        var whole = new BigInteger(word);
        return whole.bitLength() < 64 ? (Object) whole.longValue() : whole;
    }
}
