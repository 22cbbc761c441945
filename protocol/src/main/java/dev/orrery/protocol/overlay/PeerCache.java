package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a host remembers of its cluster across a restart, so that it knows what it lacks if it then reaches nobody.
 *
 * @param name the host's own, which its next run need not have; empty if it is not known
 * @param peers addresses to look for the cluster at
 * @param hosts how many it had, live and failed
 * @param zones the same for each zone that the host is in, but the root
 * @param names among zones, which hosts those were, by zone
 * @param meshHosts in a mesh, every host
 */
public record PeerCache(
        String name,
        List<Address> peers,
        long hosts,
        Map<String, Long> zones,
        Map<String, NameSketch> names,
        List<KnownHost> meshHosts) {
    public static final PeerCache NONE = new PeerCache(List.of(), 0);

    public PeerCache(List<Address> peers, long hosts) {
        this(peers, hosts, Map.of());
    }

    public PeerCache(List<Address> peers, long hosts, Map<String, Long> zones) {
        this("", peers, hosts, zones, Map.of(), List.of());
    }

    /** How many hosts a zone had; 0 if that is not known. */
    public long hostsIn(String zone) {
        return zone.equals(Names.ROOT) ? hosts : zones.getOrDefault(zone, 0L);
    }

    public NameSketch namesIn(String zone) {
        return names.getOrDefault(zone, NameSketch.EMPTY);
    }

    public void write(ByteWriter out) {
        out.list(peers, Address::write)
                .varint(hosts)
                .list(
                        new TreeMap<>(zones).entrySet(),
                        (zone, to) -> to.text(zone.getKey()).varint(zone.getValue()))
                .list(
                        new TreeMap<>(names).entrySet(),
                        (zone, to) -> zone.getValue().write(to.text(zone.getKey())))
                .list(meshHosts, KnownHost::write)
                .text(name);
    }

    public static PeerCache read(ByteReader in) {
        PeerCache counts = readFormat1(in);

        Map<String, NameSketch> names = new TreeMap<>();
        for (int left = in.count(); left > 0; left--) {
            names.put(Names.readZone(in), NameSketch.read(in));
        }
        List<KnownHost> meshHosts = in.list(KnownHost::read);
        return new PeerCache(in.text(), counts.peers, counts.hosts, counts.zones, names, meshHosts);
    }

    /** Format 1 has counts, and no names. */
    public static PeerCache readFormat1(ByteReader in) {
        List<Address> peers = in.list(Address::read);
        long hosts = in.upTo(Integer.MAX_VALUE);
        Map<String, Long> zones = new TreeMap<>();
        for (int left = in.count(); left > 0; left--) {
            zones.put(Names.readZone(in), (long) in.upTo(Integer.MAX_VALUE));
        }
        return new PeerCache(peers, hosts, zones);
    }
}
