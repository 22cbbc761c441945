package dev.orrery.sim.topology;

import java.util.Locale;
import java.util.function.LongFunction;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Reads a NetJSON NetworkGraph, or any JSON object with {@code nodes} and {@code links} or {@code edges} like it. */
final class NetJsonReader {
    private final JsonParser json;
    private final Graph graph = new Graph();

    private NetJsonReader(JsonParser json) {
        this.json = json;
    }

    static Graph read(String text) {
        try (JsonParser json = new JsonFactory().createParser(ObjectReadContext.empty(), text)) {
            return new NetJsonReader(json).readAll();
        } catch (JacksonException e) {
            String cause = e.getOriginalMessage().replaceFirst("(?s) \\((start marker|for \\w+ starting) at .*", "");
            throw TopologyException.at(
                    e.getLocation() == null ? 1 : e.getLocation().getLineNr(), cause);
        }
    }

    private Graph readAll() {
        expect(json.nextToken() == JsonToken.START_OBJECT, "a NetworkGraph object");
        boolean nodes = false;
        boolean links = false;
        while (json.nextToken() == JsonToken.PROPERTY_NAME) {
            String name = json.currentName().toLowerCase(Locale.ROOT);
            json.nextToken();
            switch (name) {
                case "nodes" -> {
                    nodes = true;
                    readItems(graph::addNode);
                }
                case "links", "edges" -> {
                    links = true;
                    readItems(graph::addLink);
                }
                default -> json.skipChildren();
            }
        }
        expect(nodes && links, "a NetworkGraph object, with \"nodes\" and \"links\"");
        expect(json.nextToken() == null, "nothing after the graph");
        return graph;
    }

    private void readItems(LongFunction<Graph.Item> add) {
        expect(json.currentToken() == JsonToken.START_ARRAY, "a list");
        while (json.nextToken() != JsonToken.END_ARRAY) {
            expect(json.currentToken() == JsonToken.START_OBJECT, "an object");
            readAttributes(add.apply(line()), false);
        }
    }

    /** @param nested inside {@code properties} or the like, where only coordinates matter */
    private void readAttributes(Graph.Item item, boolean nested) {
        while (json.nextToken() == JsonToken.PROPERTY_NAME) {
            String name = json.currentName();
            JsonToken value = json.nextToken();
            if (value == JsonToken.START_OBJECT) {
                readAttributes(item, true);
            } else if (value == JsonToken.START_ARRAY) {
                json.skipChildren();
            } else if (value != JsonToken.VALUE_NULL
                    && (!nested || name.matches("(?i)x|y|lat(itude)?|lng|lon(gitude)?"))) {
                item.put(name, json.getString());
            }
        }
    }

    private void expect(boolean found, String what) {
        if (!found) {
            throw TopologyException.at(line(), "expected " + what);
        }
    }

    private int line() {
        return json.currentTokenLocation().getLineNr();
    }
}
