package toolrosella;

import java.io.*;
import java.lang.reflect.Type;
import java.nio.*;
import java.nio.file.*;
import java.time.*;
import java.time.temporal.ChronoUnit;
import java.util.*;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Table files, which the host reads and writes for us as folders of columns. One of these serves one request. */
final class Tables {

    private final UnaryOperator<Map<String, Object>> host;
    private final Map<Object, Map<String, Object>> folders = new HashMap<>();

    Tables(UnaryOperator<Map<String, Object>> host) {
        this.host = host;
    }

    /** As JSON in the shape of `type`: one column, rows, or records. */
    Object read(String file, Map<String, Object> form, Type type) throws IOException {
        var options = new LinkedHashMap<>(form);
        options.keySet().removeAll(List.of("$kind", "value"));
        String name = type.getTypeName();
        boolean isMap = Map.class.isAssignableFrom(Arguments.raw(type));
        boolean hasRows = name.contains("[]") || name.contains("List<java.util.List");
        boolean hasNumbers = name.matches(".*\\b(double|float|int|long|Double|Float|Integer|Long|Number)\\b.*");
        boolean isNumeric = !isMap && hasNumbers && (hasRows || name.split("<").length <= 2);
        options.put("as", isNumeric ? "array" : "columns");
        if (isNumeric) options.put("takes", List.of(name.matches("(?i).*\\b(double|float)\\b.*") ? "array:float" : "array:int"));
        Object answer = folders
            .computeIfAbsent(Json.object("need", "read_table", "path", file, "options", options), need ->
                ask(Json.map(need))
            )
            .get("folder");
        Path folder = Path.of((String) answer);
        Map<String, Object> layout = Json.parse(Files.readString(folder.resolve("table.json")));
        int rows = ((Number) layout.get("rows")).intValue();
        var columns = new LinkedHashMap<String, List<Object>>();
        for (Map<String, Object> column : Json.<Map<String, Object>>list(layout.get("columns"))) {
            columns.put((String) column.get("name"), column(folder, column, rows));
        }
        columns.keySet().removeAll(Json.list(layout.get("index")));
        if (layout.get("shape") != null) {
            return nested(columns.values().iterator().next(), Json.list(layout.get("shape")));
        }
        if (isMap) return columns;
        if (columns.size() == 1 && name.split("\\[|<").length <= 2) return columns.values().iterator().next();
        var table = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
            var record = new LinkedHashMap<String, Object>();
            for (var column : columns.entrySet()) record.put(column.getKey(), column.getValue().get(row));
            table.add(hasRows ? new ArrayList<>(record.values()) : record);
        }
        return table;
    }

    private Map<String, Object> ask(Map<String, Object> need) {
        Map<String, Object> answer = host.apply(need),
            error = Json.map(answer.get("error"));
        if (!error.isEmpty()) throw new Fault((String) error.get("type"), (String) error.get("message"));
        return answer;
    }

    private static List<Object> column(Path folder, Map<String, Object> column, int rows) throws IOException {
        byte[] bytes = Files.readAllBytes(folder.resolve((String) column.get("file")));
        byte[] missing =
            column.get("missing") instanceof String file ? Files.readAllBytes(folder.resolve(file)) : new byte[rows];
        ByteBuffer buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        String type = (String) column.get("type");
        String[] texts = type.equals("text") ? new String(bytes, "UTF-8").split("\0", -1) : null;
        var values = new ArrayList<>(rows);
        for (int row = 0; row < rows; row++) {
            Object value = switch (type) {
                case "int64" -> (Object) buffer.getLong();
                case "float64" -> (Object) buffer.getDouble();
                case "bool" -> (Object) (buffer.get() != 0);
                case "datetime" -> moment(buffer.getLong(), (String) column.get("timezone"));
                case "duration" -> Duration.of(buffer.getLong(), ChronoUnit.MICROS).toString();
                default -> texts[row];
            };
            values.add(missing[row] == 0 ? value : value instanceof Number ? Double.NaN : null);
        }
        return values;
    }

    /** As the file's own clocks show it. */
    private static String moment(long microseconds, String zone) {
        Instant instant = Instant.EPOCH.plus(microseconds, ChronoUnit.MICROS);
        if (zone != null) return instant.atZone(ZoneId.of(zone)).toOffsetDateTime().toString();
        LocalDateTime local = LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
        return local.toLocalTime().equals(LocalTime.MIDNIGHT) ? local.toLocalDate().toString() : local.toString();
    }

    private static List<Object> nested(List<Object> flat, List<Number> shape) {
        if (shape.size() < 2) return flat;
        var parts = new ArrayList<>();
        int count = shape.get(0).intValue();
        for (int i = 0; i < count; i++) {
            parts.add(
                nested(
                    flat.subList(i * (flat.size() / count), (i + 1) * (flat.size() / count)),
                    shape.subList(1, shape.size())
                )
            );
        }
        return parts;
    }

    /** `plain` is JSON: a list of values, of rows or of records, or an object of columns. */
    void write(Object plain, Path file) throws IOException {
        Path folder = Files.createTempDirectory(Path.of("").toAbsolutePath(), ".columns");
        try {
            var described = new ArrayList<>();
            int rows = 0;
            for (var column : columnsOf(plain).entrySet()) {
                if (!described.isEmpty() && column.getValue().size() != rows) {
                    throw new Fault("TypeError", "Its rows differ in length. Save it as .json.");
                }
                rows = column.getValue().size();
                described.add(writeColumn(column.getKey(), column.getValue(), folder.resolve("c" + described.size())));
            }
            Files.writeString(
                folder.resolve("table.json"),
                Json.write(Json.object("rows", rows, "columns", described))
            );
            ask(Json.object("need", "write_table", "folder", folder.toString(), "path", file.toString()));
        } finally {
            try (Stream<Path> files = Files.list(folder)) {
                files.forEach(each -> each.toFile().delete());
            }
            Files.delete(folder);
        }
    }

    private static Map<String, List<Object>> columnsOf(Object plain) {
        var columns = new LinkedHashMap<String, List<Object>>();
        if (plain instanceof Map<?, ?> map) {
            if (!map.values().stream().allMatch(List.class::isInstance)) return columnsOf(List.of(map));
            map.forEach((name, values) -> columns.put(String.valueOf(name), Json.list(values)));
            return columns;
        }
        for (Object row : plain instanceof List<?> rows ? rows : Collections.singletonList(plain)) {
            Map<String, Object> record =
                row instanceof Map ? Json.map(row) : row instanceof List ? Json.object() : Json.object("value", row);
            if (row instanceof List<?> cells) cells.forEach(cell -> record.put(String.valueOf(record.size()), cell));
            record.forEach((name, cell) -> columns.computeIfAbsent(name, key -> new ArrayList<>()).add(cell));
        }
        return columns;
    }

    private static Map<String, Object> writeColumn(String name, List<Object> values, Path file) throws IOException {
        boolean whole = values.stream().allMatch(value -> value == null || value instanceof Long);
        boolean numeric = values
            .stream()
            .allMatch(value -> value == null || value instanceof Long || value instanceof Double);
        var bytes = new ByteArrayOutputStream();
        byte[] missing = new byte[values.size()];
        ByteBuffer cell = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN);
        for (int row = 0; row < missing.length; row++) {
            Object value = values.get(row);
            if (value == null) missing[row] = 1;
            else if (whole) cell.putLong(0, (Long) value);
            else if (numeric) cell.putDouble(0, ((Number) value).doubleValue());
            bytes.write(
                numeric
                    ? cell.array()
                    : ((value instanceof String text ? text : Json.write(value)).replace('\0', ' ') + "\0").getBytes(
                          "UTF-8"
                      )
            );
        }
        Files.write(file, bytes.toByteArray());
        Files.write(Path.of(file + ".missing"), missing);
        return Json.object(
            "name", name,
            "type", whole ? "int64" : numeric ? "float64" : "text",
            "file", file.getFileName(),
            "missing", file.getFileName() + ".missing",
            "timezone", null
        );
    }
}
