package dev.orrery.protocol.queries;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import dev.orrery.sql.State;
import dev.orrery.sql.plan.Pass;
import java.util.ArrayList;
import java.util.List;

/**
 * What some hosts replied to one pass of a one-off query.
 *
 * @param hostsHash a sum over the names of the hosts that were read, which is equal for equal sets
 * @param uptimeMillis the least of those hosts'
 * @param declined how many hosts could not serve the {@link SnapshotCut}
 * @param decliners the first few of their names
 * @param states none if no host was read, and more than one if a host on the way could not merge them
 */
record PartialResult(long hostsHash, long uptimeMillis, long declined, List<String> decliners, List<byte[]> states) {
    /** As good as for ever, and short on the wire. */
    private static final int MAX_UPTIME_MILLIS = 1 << 20;

    private static final int MAX_NAMES = 64;

    static PartialResult of(String host, long uptimeMillis, byte[] state) {
        return new PartialResult(
                Hashes.of(host), Math.min(uptimeMillis, MAX_UPTIME_MILLIS), 0, List.of(), List.of(state));
    }

    static PartialResult declinedBy(String host) {
        return new PartialResult(0, MAX_UPTIME_MILLIS, 1, List.of(host), List.of());
    }

    /** Puts their states side by side, which takes no knowledge of the query. */
    static PartialResult concatenate(List<PartialResult> partials) {
        long hostsHash = 0;
        long uptimeMillis = MAX_UPTIME_MILLIS;
        long declined = 0;
        List<String> decliners = new ArrayList<>(0);
        List<byte[]> states = new ArrayList<>(partials.size());
        for (PartialResult partial : partials) {
            hostsHash += partial.hostsHash;
            uptimeMillis = Math.min(uptimeMillis, partial.uptimeMillis);
            declined += partial.declined;
            decliners.addAll(partial.decliners);
            states.addAll(partial.states);
        }
        List<String> named = decliners.subList(0, Math.min(decliners.size(), MAX_NAMES));
        return new PartialResult(hostsHash, uptimeMillis, declined, named, states);
    }

    PartialResult merged(Pass pass) {
        return new PartialResult(hostsHash, uptimeMillis, declined, decliners, List.of(pass.encode(state(pass))));
    }

    int sizeBytes() {
        return states.stream().mapToInt(state -> state.length).sum();
    }

    State state(Pass pass) {
        List<State> decoded = states.stream().map(pass::decode).toList();
        return decoded.size() == 1 ? decoded.get(0) : pass.merge(decoded);
    }

    byte[] encode() {
        return new ByteWriter()
                .fixed64(hostsHash)
                .varint(uptimeMillis)
                .varint(declined)
                .list(decliners, (name, out) -> out.text(name))
                .list(states, (state, out) -> out.bytes(state))
                .toByteArray();
    }

    /** No bytes are the result of no hosts. */
    static PartialResult decode(byte[] bytes) {
        if (bytes.length == 0) {
            return new PartialResult(0, MAX_UPTIME_MILLIS, 0, List.of(), List.of());
        }
        ByteReader in = new ByteReader(bytes);
        return new PartialResult(
                in.fixed64(),
                in.upTo(MAX_UPTIME_MILLIS),
                in.upTo(Integer.MAX_VALUE),
                in.list(Names::readHost),
                in.list(ByteReader::bytes));
    }
}
