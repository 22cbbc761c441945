package dev.orrery.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** The rules for the names of hosts, zones, attributes and standing queries. */
public final class Names {
    public static final String ROOT = "/";

    private static final int MAX_PATH_BYTES = 512;
    private static final int MAX_ATTRIBUTE_CHARS = 128;
    private static final int MAX_QUERY_CHARS = 64;
    private static final int MAX_IN_ERROR = 10;
    private static final Pattern QUERY = Pattern.compile("[a-z0-9_][a-z0-9_.-]*");

    private Names() {}

    /** A host's name in its normal form: {@code web1} gives {@code /web1}. */
    public static String host(String name) {
        String path = path(name, "host name");
        if (path.equals(ROOT)) {
            throw bad("a host needs a name, such as /eu/ams/web1");
        }
        return path;
    }

    /** A zone's name in its normal form: {@code eu/ams/} gives {@code /eu/ams}. */
    public static String zone(String name) {
        return path(name, "zone");
    }

    /** An attribute's name, in lower case. */
    public static String attribute(String name) {
        if (name.isEmpty() || name.length() > MAX_ATTRIBUTE_CHARS) {
            throw bad("an attribute's name must have from 1 to " + MAX_ATTRIBUTE_CHARS + " characters");
        }
        requirePlain(name, "attribute name");
        String lower = name.toLowerCase(Locale.ROOT);
        if (lower.equals("name") || lower.equals("zone")) {
            throw bad("the column " + lower + " comes from the agent's --name and cannot be set");
        }
        return lower;
    }

    /** A standing query's name, in lower case. */
    public static String query(String name) {
        String lower = name.toLowerCase(Locale.ROOT);
        if (lower.length() > MAX_QUERY_CHARS || !QUERY.matcher(lower).matches()) {
            throw bad("a query's name must be 1 to " + MAX_QUERY_CHARS
                    + " letters, digits, '_', '.' or '-', and not begin with the last two");
        }
        return lower;
    }

    /** The zone that holds a host or a zone. */
    public static String parent(String path) {
        return path.substring(0, Math.max(1, path.lastIndexOf('/')));
    }

    public static String child(String zone, String segment) {
        return zone.equals(ROOT) ? ROOT + segment : zone + "/" + segment;
    }

    /** Whether a path lies strictly below a zone, by whole segments. */
    public static boolean isBelow(String path, String zone) {
        return path.length() > zone.length()
                && path.startsWith(zone)
                && (zone.length() == 1 || path.charAt(zone.length()) == '/');
    }

    /** The first names of a list, and how many more it has. */
    public static String few(List<String> names, int most) {
        int more = names.size() - most;
        return more <= 0
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, most)) + " and " + more + " more";
    }

    public static String few(List<String> names) {
        return few(names, MAX_IN_ERROR);
    }

    /** Reads a host's name that a peer sent. */
    public static String readHost(ByteReader in) {
        return read(in, Names::host);
    }

    public static String readZone(ByteReader in) {
        return read(in, Names::zone);
    }

    public static String readQuery(ByteReader in) {
        return read(in, Names::query);
    }

    private static String read(ByteReader in, UnaryOperator<String> rule) {
        try {
            return rule.apply(in.text());
        } catch (OrreryException e) {
            throw new MalformedException("a name breaks the rules: " + e.getMessage());
        }
    }

    private static String path(String name, String what) {
        String path = name.startsWith(ROOT) ? name : ROOT + name;
        if (path.equals(ROOT)) {
            return ROOT;
        }
        if (path.endsWith("/")) {
            path = path.substring(0, path.length() - 1);
        }
        if (path.length() > MAX_PATH_BYTES / 3 && path.getBytes(UTF_8).length > MAX_PATH_BYTES) {
            throw bad("a " + what + " is limited to " + MAX_PATH_BYTES + " bytes");
        }
        requirePlain(path, what);
        for (String segment : path.substring(1).split("/", -1)) {
            boolean reserved = segment.equals(".") || segment.equals("..") || segment.equals("*");
            if (segment.isEmpty() || reserved || !segment.equals(segment.strip())) {
                throw bad("the " + what + " '" + name + "' has the part '" + segment
                        + "'; a part cannot be empty, '.', '..' or '*', nor begin or end with a space");
            }
        }
        return path;
    }

    private static void requirePlain(String text, String what) {
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            i += Character.charCount(c);
            switch (Character.getType(c)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.SURROGATE,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR ->
                    throw bad(String.format("the %s holds the invisible character U+%04X; remove it", what, c));
                default -> {}
            }
        }
    }

    private static OrreryException bad(String message) {
        return new OrreryException(OrreryException.Kind.BAD_INPUT, message);
    }
}
