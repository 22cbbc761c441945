package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.link.Address;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a host remembers of its cluster across a restart.
 *
 * @param peers addresses to look for it at
 * @param hosts how many it had, live and failed, so that a host that restarts alone knows what it lacks
 * @param zones the same for each zone that the host is in, but the root
 */
public record Acquaintance(List<Address> peers, long hosts, Map<String, Long> zones) {
    public static final Acquaintance NONE = new Acquaintance(List.of(), 0);

    public Acquaintance(List<Address> peers, long hosts) {
        this(peers, hosts, Map.of());
    }

    /** How many hosts a zone had; 0 if that is not known. */
    public long hostsIn(String zone) {
        return zone.equals(Names.ROOT) ? hosts : zones.getOrDefault(zone, 0L);
    }

    public void write(ByteWriter out) {
        out.list(peers, Address::write)
                .varint(hosts)
                .list(
                        new TreeMap<>(zones).entrySet(),
                        (zone, to) -> to.text(zone.getKey()).varint(zone.getValue()));
    }

    public static Acquaintance read(ByteReader in) {
        List<Address> peers = in.list(Address::read);
        long hosts = in.upTo(Integer.MAX_VALUE);
        Map<String, Long> zones = new TreeMap<>();
        for (int left = in.count(); left > 0; left--) {
            zones.put(Names.readZone(in), (long) in.upTo(Integer.MAX_VALUE));
        }
        return new Acquaintance(peers, hosts, zones);
    }
}
