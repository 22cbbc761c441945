package dev.orrery.sim.topology;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads GML: keys, each followed by a word, a quoted string or a bracketed list of more keys. */
final class GmlReader {
    private static final int MAX_DEPTH = 64;

    private final String text;
    private final Graph graph = new Graph();
    private int position;
    private int line = 1;
    private boolean graphSeen;

    private GmlReader(String text) {
        this.text = text;
    }

    static Graph read(String text) {
        GmlReader reader = new GmlReader(text);
        reader.readList(0, "", null);
        return reader.graph;
    }

    /** @param item the node or link that the list belongs to, however deep inside it */
    private void readList(int depth, String listKey, Graph.@Nullable Item item) {
        int openedAt = line;
        if (depth > MAX_DEPTH) {
            throw TopologyException.at(line, "lists nest more than " + MAX_DEPTH + " deep");
        }
        while (true) {
            String key = token();
            if (key.equals(depth == 0 ? "" : "]")) {
                return;
            }
            if (key.isEmpty()) {
                throw TopologyException.at(openedAt, "the file ends before this " + listKey + " [ is closed");
            }
            if (!Character.isLetter(key.charAt(0)) && key.charAt(0) != '_') {
                throw TopologyException.at(line, "expected a key, but found " + TopologyException.quote(key));
            }
            readValue(depth, listKey, key.toLowerCase(Locale.ROOT), item);
        }
    }

    private void readValue(int depth, String listKey, String key, Graph.@Nullable Item item) {
        int keyLine = line;
        String value = token();
        if (value.isEmpty() || value.equals("]")) {
            throw TopologyException.at(keyLine, TopologyException.quote(key) + " has no value");
        }
        if (value.equals("[")) {
            readList(depth + 1, key, itemOf(depth, listKey, key, item));
        } else if (item != null && (depth == 2 || key.equals("x") || key.equals("y"))) {
            item.put(key, value.startsWith("\"") ? value.substring(1, value.length() - 1) : value);
        }
    }

    private Graph.@Nullable Item itemOf(int depth, String listKey, String key, Graph.@Nullable Item outer) {
        if (depth == 0 && key.equals("graph")) {
            if (graphSeen) {
                throw TopologyException.at(line, "a second graph starts here; keep one to a file");
            }
            graphSeen = true;
        }
        if (!key.equals("node") && !key.equals("edge")) {
            return outer;
        }
        if (depth != 1 || !listKey.equals("graph")) {
            throw TopologyException.at(
                    line, "this " + key + " is not directly inside the graph; check the ] before it");
        }
        return key.equals("node") ? graph.addNode(line) : graph.addLink(line);
    }

    /** A bracket, a word, a string with its quotes, or nothing at the end. */
    private String token() {
        skipSpace();
        int start = position;
        if (position == text.length()) {
            return "";
        }
        char first = text.charAt(position++);
        if (first == '"') {
            position = text.indexOf('"', position) + 1;
            if (position == 0) {
                throw TopologyException.at(line, "the quotation mark here is never closed");
            }
            line += (int) text.substring(start, position).lines().count() - 1;
        } else if (first != '[' && first != ']') {
            while (position < text.length()
                    && text.charAt(position) > ' '
                    && "[]\"".indexOf(text.charAt(position)) < 0) {
                position++;
            }
        }
        return text.substring(start, position);
    }

    private void skipSpace() {
        boolean comment = false;
        for (; position < text.length(); position++) {
            char next = text.charAt(position);
            if (next == '\n' || (next == '\r' && !text.startsWith("\r\n", position))) {
                line++;
                comment = false;
            } else if (next == '#') {
                comment = true;
            } else if (next > ' ' && !comment) {
                return;
            }
        }
    }
}
