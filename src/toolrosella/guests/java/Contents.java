package toolrosella;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import java.util.zip.*;

/** What a file holds, as text for the host to compare. Of a long one, the middle is only hashed. */
final class Contents {

    private static final int WHOLE_BYTES = 500_000,
        END_LINES = 50,
        END_BYTES = 50_000,
        READ_BYTES = 16 << 20;
    private static final Pattern PATH = Pattern.compile("(?<![\\w/])(/|examples/)[\\w.+@/-]{1,1000}");

    /** Where a file lies differs between the example and its replay. */
    static String portable(String text) {
        if (!text.contains("/")) return text;
        return PATH.matcher(text).replaceAll(found -> {
            File file = new File(found.group()),
                folder = file.getParentFile();
            boolean isPlace = file.exists() || (folder != null && folder.getParent() != null && folder.isDirectory());
            return isPlace ? file.getName() : found.group();
        });
    }

    static Object of(Path file) throws IOException {
        try (InputStream stream = Files.newInputStream(file)) {
            return read(new GZIPInputStream(stream));
        } catch (ZipException | EOFException notPacked) {
            try (InputStream stream = Files.newInputStream(file)) {
                return read(stream);
            }
        }
    }

    static Object read(InputStream stream) throws IOException {
        String text = portable(new String(stream.readNBytes(READ_BYTES), StandardCharsets.ISO_8859_1));
        var rest = new StringBuilder();
        for (byte[] chunk; (chunk = stream.readNBytes(READ_BYTES)).length > 0; ) rest.append(Digest.checksum(chunk));
        if (text.length() <= WHOLE_BYTES && rest.isEmpty()) return Json.object("$text", text);
        int start = 0,
            end = text.length();
        for (int line = 0; line < END_LINES; line++) {
            int next = text.indexOf('\n', start) + 1,
                before = text.lastIndexOf('\n', end - 1);
            if (next > 0 && next <= END_BYTES) start = next;
            if (rest.isEmpty() && before >= Math.max(start, text.length() - END_BYTES)) end = before;
        }
        byte[] middle = (text.substring(start, end) + rest).getBytes(StandardCharsets.ISO_8859_1);
        return Json.object("$text", text.substring(0, start) + text.substring(end), "hash", Digest.checksum(middle));
    }
}
