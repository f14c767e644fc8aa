package toolrosella;

import java.util.*;

/** JUnit's common assertions, for a machine that cannot get JUnit. Here a message comes last, as in JUnit 5. */
public class Checks {

    public interface Block {
        void execute() throws Throwable;
    }

    /** As in JUnit 3 and 4. */
    public static class MessageFirst extends Checks {

        public static void assertEquals(String message, Object expected, Object actual) {
            Checks.assertEquals(expected, actual);
        }

        public static void assertEquals(String message, double expected, double actual, double delta) {
            Checks.assertEquals(expected, actual, delta);
        }

        public static void assertArrayEquals(String message, Object expected, Object actual, Object... delta) {
            Checks.assertEquals(expected, actual, delta);
        }

        public static void assertTrue(String message, boolean holds) {
            Checks.assertTrue(holds);
        }

        public static void assertFalse(String message, boolean holds) {
            Checks.assertFalse(holds);
        }

        public static void assertNull(String message, Object value) {
            Checks.assertNull(value);
        }

        public static void assertNotNull(String message, Object value) {
            Checks.assertNotNull(value);
        }
    }

    public static void assertEquals(Object expected, Object actual, Object... more) {
        double delta = more.length > 0 && more[0] instanceof Number number ? number.doubleValue() : 0;
        if (!areEqual(expected, actual, delta)) throw new AssertionError("expected " + expected + " but was " + actual);
    }

    private static boolean areEqual(Object expected, Object actual, double delta) {
        if (
            expected instanceof Number one &&
            actual instanceof Number other &&
            Results.isScalar(one) &&
            Results.isScalar(other)
        ) {
            boolean isFractional =
                one instanceof Double || one instanceof Float || other instanceof Double || other instanceof Float;
            if (!isFractional) return Math.abs(one.longValue() - other.longValue()) <= delta;
            return (
                Double.compare(one.doubleValue(), other.doubleValue()) == 0 ||
                Math.abs(one.doubleValue() - other.doubleValue()) <= delta
            );
        }
        if (expected == null || actual == null || !expected.getClass().isArray() || !actual.getClass().isArray()) {
            return Objects.equals(expected, actual);
        }
        List<Object> ones = Results.itemsOf(expected),
            others = Results.itemsOf(actual);
        return (
            ones.size() == others.size() &&
            java.util.stream.IntStream.range(0, ones.size()).allMatch(i -> areEqual(ones.get(i), others.get(i), delta))
        );
    }

    public static void assertArrayEquals(Object expected, Object actual, Object... more) {
        assertEquals(expected, actual, more);
    }

    public static void assertNotEquals(Object unexpected, Object actual, Object... message) {
        assertFalse(areEqual(unexpected, actual, 0));
    }

    public static void assertTrue(boolean holds, Object... message) {
        if (!holds) throw new AssertionError("an assertion failed");
    }

    public static void assertFalse(boolean holds, Object... message) {
        assertTrue(!holds);
    }

    public static void assertNull(Object value, Object... message) {
        assertTrue(value == null);
    }

    public static void assertNotNull(Object value, Object... message) {
        assertTrue(value != null);
    }

    public static void assertSame(Object expected, Object actual) {
        assertTrue(expected == actual);
    }

    public static void assertNotSame(Object unexpected, Object actual) {
        assertTrue(unexpected != actual);
    }

    public static <T extends Throwable> T assertThrows(Class<T> type, Block block, Object... message) {
        try {
            block.execute();
        } catch (Throwable thrown) {
            if (type.isInstance(thrown)) return type.cast(thrown);
        }
        throw new AssertionError("expected " + type.getName());
    }

    public static <T> T fail(Object... message) {
        throw new AssertionError(Arrays.toString(message));
    }
}
