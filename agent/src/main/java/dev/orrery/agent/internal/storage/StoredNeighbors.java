package dev.orrery.agent.internal.storage;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.LinkedHashMap;
import java.util.Map;

/** The neighbours that outlive a restart, with their links' costs. */
public record StoredNeighbors(StateFile file) {
    public Map<HostPort, Double> read() {
        return file.read(StoredNeighbors::decode).orElseGet(LinkedHashMap::new);
    }

    void write(Map<HostPort, Double> neighbors) {
        ByteWriter out = new ByteWriter().list(neighbors.entrySet(), (link, item) -> {
            item.text(link.getKey().host()).varint(link.getKey().port());
            item.real(link.getValue());
        });
        file.write(out.toByteArray());
    }

    private static Map<HostPort, Double> decode(byte[] content) {
        Map<HostPort, Double> neighbors = new LinkedHashMap<>();
        ByteReader in = new ByteReader(content);
        in.list(item -> Map.entry(new HostPort(item.text(), item.upTo(0xFFFF)), item.real()))
                .forEach(link -> neighbors.put(link.getKey(), link.getValue()));
        in.end();
        return neighbors;
    }
}
