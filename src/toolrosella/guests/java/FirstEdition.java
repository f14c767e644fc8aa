package toolrosella;

import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;

/** The witness as receipts of edition 1 hold it. Only their replay asks for it, so nothing here may change. */
final class FirstEdition {

    static final boolean WANTED = "1".equals(System.getenv("TOOLROSELLA_WITNESS"));
    private static final int MAX_WHOLE = 200,
        STRETCHES = 40,
        MAX_READ = 2_000_000;

    static boolean skips(Field field) {
        return field.getName().matches("(?i)hash(code)?|.*(startTime|timestamp|millis|nanos)");
    }

    static String ofText(String text) {
        String portable = text.contains("/") ? text.replaceAll("(?<![\\w/])(/|examples/)\\S*/", "") : text;
        return portable.length() <= 2000
            ? portable
            : Digest.checksum(portable.getBytes(java.nio.charset.StandardCharsets.UTF_8));
    }

    static String ofBytes(byte[] bytes) {
        return Digest.checksum(Arrays.copyOf(bytes, Math.min(bytes.length, MAX_READ)));
    }

    static String ofFile(Path file) throws IOException {
        try (InputStream stream = Files.newInputStream(file)) {
            return Digest.checksum(stream.readNBytes(1 << 26));
        }
    }

    static Object ofItems(List<Object> described, int length) {
        if (described.size() <= MAX_WHOLE) return described;
        if (described.stream().allMatch(Number.class::isInstance)) {
            return sums(
                described
                    .stream()
                    .mapToDouble(each -> ((Number) each).doubleValue())
                    .toArray()
            );
        }
        return Json.object("length", length, "hash", Digest.checksum(Json.write(described).getBytes()));
    }

    /** Signs are summed apart, so that no sum cancels to rounding noise. The weights make order count. */
    static Object sums(Object array) {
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
}
