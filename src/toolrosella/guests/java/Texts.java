package toolrosella;

import java.math.*;
import java.time.*;
import java.util.*;
import java.util.function.Function;

/** The JDK's values that travel as text: times, zones and exact numbers. */
final class Texts {

    private static final Map<Class<?>, Function<String, Object>> READERS = Map.ofEntries(
        Map.entry(ZonedDateTime.class, Texts::zoned),
        Map.entry(OffsetDateTime.class, text -> zoned(text).toOffsetDateTime()),
        Map.entry(Instant.class, text -> zoned(text).toInstant()),
        Map.entry(Date.class, text -> Date.from(zoned(text).toInstant())),
        Map.entry(Calendar.class, Texts::calendar),
        Map.entry(GregorianCalendar.class, Texts::calendar),
        Map.entry(LocalDateTime.class, Texts::local),
        Map.entry(LocalDate.class, LocalDate::parse),
        Map.entry(LocalTime.class, LocalTime::parse),
        Map.entry(Duration.class, Duration::parse),
        Map.entry(Period.class, Period::parse),
        Map.entry(ZoneId.class, ZoneId::of),
        Map.entry(ZoneOffset.class, ZoneOffset::of),
        Map.entry(TimeZone.class, text -> TimeZone.getTimeZone(ZoneId.of(text, ZoneId.SHORT_IDS))),
        Map.entry(Locale.class, Locale::forLanguageTag),
        Map.entry(BigDecimal.class, BigDecimal::new),
        Map.entry(BigInteger.class, BigInteger::new)
    );

    private Texts() {}

    static boolean canRead(Class<?> type) {
        return READERS.containsKey(type);
    }

    static Object read(String text, Class<?> type) {
        try {
            return READERS.get(type).apply(text);
        } catch (DateTimeException | IllegalArgumentException unreadable) {
            throw Fault.invalid(Json.brief(text) + " is not a " + type.getSimpleName() + ". Times are ISO 8601.");
        }
    }

    /** The nearest of the value's classes that can be read, or null. */
    static Class<?> typeOf(Object value) {
        Class<?> type = Library.isPlatform(value.getClass()) ? value.getClass() : null;
        while (type != null && !canRead(type)) type = type.getSuperclass();
        return type;
    }

    static String write(Object value) {
        if (value instanceof Date date) return Instant.ofEpochMilli(date.getTime()).toString();
        if (value instanceof TimeZone zone) return zone.getID();
        if (value instanceof Locale locale) return locale.toLanguageTag();
        if (!(value instanceof Calendar calendar)) return value.toString();
        var offset = ZoneOffset.ofTotalSeconds(calendar.getTimeZone().getOffset(calendar.getTimeInMillis()) / 1000);
        return calendar.toInstant().atOffset(offset).toString();
    }

    private static LocalDateTime local(String text) {
        return text.contains(":") ? LocalDateTime.parse(text.replace(' ', 'T')) : LocalDate.parse(text).atStartOfDay();
    }

    /** A time with no zone is in UTC. */
    private static ZonedDateTime zoned(String text) {
        boolean hasZone = text.matches(".*:.*[-+Z].*");
        return hasZone ? ZonedDateTime.parse(text.replace(' ', 'T')) : local(text).atZone(ZoneOffset.UTC);
    }

    private static Calendar calendar(String text) {
        var calendar = new GregorianCalendar(TimeZone.getTimeZone(zoned(text).getZone()));
        calendar.setTimeInMillis(zoned(text).toInstant().toEpochMilli());
        return calendar;
    }
}
