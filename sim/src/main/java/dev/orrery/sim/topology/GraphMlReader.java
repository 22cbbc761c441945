package dev.orrery.sim.topology;

import java.io.StringReader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;

/** Reads GraphML. Nested graphs are flattened, and nothing outside the file is ever fetched. */
final class GraphMlReader {
    private final XMLStreamReader xml;
    private final Graph graph = new Graph();
    private final Map<String, String> keyNames = new HashMap<>();
    private final Map<String, String> linkDefaults = new HashMap<>();
    private final List<Graph.Item> links = new ArrayList<>();
    private final Deque<Graph.Item> open = new ArrayDeque<>();
    private final StringBuilder content = new StringBuilder();
    private String key = "";
    private boolean keyIsForLinks;

    private GraphMlReader(XMLStreamReader xml) {
        this.xml = xml;
    }

    static Graph read(String text) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        factory.setProperty(XMLInputFactory.IS_SUPPORTING_EXTERNAL_ENTITIES, false);
        try {
            return new GraphMlReader(factory.createXMLStreamReader(new StringReader(text))).readAll();
        } catch (XMLStreamException e) {
            String cause = String.valueOf(e.getMessage()).replaceFirst("(?s)^.*?Message: ", "");
            throw TopologyException.at(
                    e.getLocation() == null ? 1 : e.getLocation().getLineNumber(), cause);
        }
    }

    private Graph readAll() throws XMLStreamException {
        while (xml.hasNext()) {
            switch (xml.next()) {
                case XMLStreamConstants.START_ELEMENT -> start(xml.getLocation().getLineNumber());
                case XMLStreamConstants.END_ELEMENT -> end();
                case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA -> content.append(xml.getText());
                default -> {}
            }
        }
        links.forEach(link -> linkDefaults.forEach(link::put));
        return graph;
    }

    private void start(int line) {
        content.setLength(0);
        switch (xml.getLocalName()) {
            case "key" -> {
                key = attribute("attr.name");
                keyIsForLinks = !attribute("for").equals("node");
                keyNames.put(attribute("id"), key);
            }
            case "node" -> {
                open.push(graph.addNode(line));
                copyAttributes("id");
            }
            case "edge" -> {
                open.push(graph.addLink(line));
                links.add(open.element());
                copyAttributes("source", "target");
            }
            case "data" -> key = keyNames.getOrDefault(attribute("key"), attribute("key"));
            case "hyperedge" -> throw TopologyException.at(line, "a hyperedge is not a link between two nodes");
            default -> {}
        }
    }

    private void end() {
        switch (xml.getLocalName()) {
            case "node", "edge" -> open.pop();
            case "data" -> {
                if (!open.isEmpty() && !content.toString().isBlank()) {
                    open.element().put(key, content.toString());
                }
            }
            case "default" -> {
                if (keyIsForLinks && Graph.LENGTHS.contains(key.toLowerCase(Locale.ROOT))) {
                    linkDefaults.put(key, content.toString());
                }
            }
            default -> {}
        }
    }

    private void copyAttributes(String... names) {
        for (String name : names) {
            open.element().put(name, attribute(name));
        }
    }

    private String attribute(String name) {
        return Objects.requireNonNullElse(xml.getAttributeValue(null, name), "");
    }
}
