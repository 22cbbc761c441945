package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The three ways to name a place in JSON: a key, a pointer such as {@code /a/0} and a path such as {@code $.a[0]}. */
final class JsonPath {
    private JsonPath() {}

    /** What is there, or null if nothing is. */
    static @Nullable Value follow(Value root, String path) {
        if (path.startsWith("$")) {
            return path(root, path);
        } else if (!path.startsWith("/")) {
            return member(root, path);
        }
        Value at = root;
        for (String step : path.substring(1).split("/", -1)) {
            at = at instanceof Value.Array && Value.parse(step) instanceof Value.Int index && index.value() >= 0
                    ? item(at, index.value())
                    : member(at, step.replace("~1", "/").replace("~0", "~"));
        }
        return at;
    }

    /** An item counted from 0, or back from -1. */
    static @Nullable Value item(@Nullable Value from, long index) {
        List<Value> items = from instanceof Value.Array array ? array.items() : List.of();
        long forward = index < 0 ? items.size() + index : index;
        return forward >= 0 && forward < items.size() ? items.get((int) forward) : null;
    }

    private static @Nullable Value member(@Nullable Value from, String key) {
        return from instanceof Value.Obj object ? object.fields().get(key) : null;
    }

    private static @Nullable Value path(Value root, String path) {
        Value at = root;
        int next = 1;
        while (next < path.length()) {
            if (path.startsWith(".\"", next)) {
                int end = closing(path, '"', next + 2);
                at = member(at, path.substring(next + 2, end));
                next = end + 1;
            } else if (path.charAt(next) == '[') {
                int end = closing(path, ']', next);
                int start = next + (path.startsWith("[#-", next) ? 2 : 1);
                if (!(Value.parse(path.substring(start, end)) instanceof Value.Int index)) {
                    throw invalid(path);
                }
                at = item(at, index.value());
                next = end + 1;
            } else {
                int end = keyEnd(path, next);
                at = member(at, path.substring(next + 1, end));
                next = end;
            }
        }
        return at;
    }

    private static int keyEnd(String path, int dot) {
        int end = dot + 1;
        while (end < path.length() && path.charAt(end) != '.' && path.charAt(end) != '[') {
            end++;
        }
        if (path.charAt(dot) != '.' || end == dot + 1 || path.charAt(dot + 1) == '*') {
            throw invalid(path);
        }
        return end;
    }

    private static int closing(String path, char closing, int from) {
        int end = path.indexOf(closing, from);
        if (end < 0) {
            throw invalid(path);
        }
        return end;
    }

    private static InvalidValue invalid(String path) {
        return InvalidValue.expected("a path like $.disks[0].size, with no wildcard", new Value.Text(path));
    }
}
