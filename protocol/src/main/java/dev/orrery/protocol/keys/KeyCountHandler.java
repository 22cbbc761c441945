package dev.orrery.protocol.keys;

import dev.orrery.api.Coverage;
import dev.orrery.api.KeyReport;
import dev.orrery.api.Member;
import dev.orrery.api.Roster;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.transport.ClusterKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The question of which keys a host has. Its reply, and any merge of replies, is a count for each key. */
record KeyCountHandler(String host, List<Long> held, List<Long> expected) implements RequestHandler {
    private static final int MAX_NAMES = 1_000;
    private static final int MAX_KEYS = 1_000;

    private record Count(long installed, long used) {
        Count plus(Count other) {
            return new Count(installed + other.installed, used + other.used);
        }
    }

    private record Counts(Map<Long, Count> keys, List<String> lagging) {
        byte[] encode() {
            return new ByteWriter()
                    .list(
                            keys.entrySet().stream().limit(MAX_KEYS).toList(),
                            (key, out) -> out.fixed64(key.getKey())
                                    .varint(key.getValue().installed)
                                    .varint(key.getValue().used))
                    .list(lagging.stream().sorted().limit(MAX_NAMES).toList(), (name, out) -> out.text(name))
                    .toByteArray();
        }

        static Counts sum(List<byte[]> replies) {
            Counts sum = new Counts(new TreeMap<>(), new ArrayList<>());
            for (byte[] reply : replies) {
                ByteReader in = new ByteReader(reply);
                for (int left = in.count(); left > 0; left--) {
                    sum.keys.merge(in.fixed64(), new Count(in.varint(), in.varint()), Count::plus);
                }
                sum.lagging.addAll(in.list(Names::readHost));
            }
            return sum;
        }
    }

    @Override
    public Kind kind() {
        return Kind.KEYS;
    }

    @Override
    public void write(ByteWriter out) {
        out.list(expected, (id, to) -> to.fixed64(id));
    }

    /** @param roster taken after the replies, so that a host that stopped or started meanwhile is in one or the other */
    static KeyReport report(Reply reply, Roster roster) {
        Counts counts = Counts.sum(reply.state().length == 0 ? List.of() : List.of(reply.state()));
        List<KeyReport.Key> keys = counts.keys.entrySet().stream()
                .map(key -> new KeyReport.Key(
                        ClusterKey.label(key.getKey()), key.getValue().installed, key.getValue().used))
                .sorted(Comparator.comparingLong(KeyReport.Key::used).reversed())
                .toList();
        List<String> missing = Stream.concat(reply.missing().stream(), roster.missing().stream())
                .distinct()
                .toList();
        if (missing.isEmpty() && count(roster, Member.Status.ALIVE) > reply.hosts()) {
            // Some host has joined since the question went by, and nothing tells which.
            missing = List.of(Names.ROOT + "*");
        }
        return new KeyReport(
                keys,
                new Coverage(reply.hosts(), missing, Math.max(reply.failed(), count(roster, Member.Status.FAILED))),
                List.copyOf(counts.lagging),
                roster.left().stream().map(Member::name).toList());
    }

    private static long count(Roster roster, Member.Status status) {
        return roster.members().stream()
                .filter(member -> member.status() == status)
                .mapToLong(Member::hosts)
                .sum();
    }

    @Override
    public byte[] reply() {
        Map<Long, Count> keys = new TreeMap<>();
        held.forEach(id -> keys.put(id, new Count(1, id.equals(held.get(0)) ? 1 : 0)));
        boolean agrees = Set.copyOf(held).equals(Set.copyOf(expected))
                && (held.isEmpty() || held.get(0).equals(expected.get(0)));
        return new Counts(keys, agrees ? List.of() : List.of(host)).encode();
    }

    @Override
    public byte[] merge(List<byte[]> replies) {
        return Counts.sum(replies).encode();
    }
}
