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
 * @param state empty if no host was read
 */
record PartialResult(long hostsHash, long uptimeMillis, long declined, List<String> decliners, byte[] state) {
    /** As good as for ever, and short on the wire. */
    private static final int MAX_UPTIME_MILLIS = 1 << 20;

    private static final int MAX_NAMES = 64;
    private static final byte[] NOTHING = {};

    static PartialResult of(String host, long uptimeMillis, byte[] state) {
        return new PartialResult(Hashes.of(host), Math.min(uptimeMillis, MAX_UPTIME_MILLIS), 0, List.of(), state);
    }

    static PartialResult declinedBy(String host) {
        return new PartialResult(0, MAX_UPTIME_MILLIS, 1, List.of(host), NOTHING);
    }

    static PartialResult merge(List<PartialResult> partials, Pass pass) {
        long hostsHash = 0;
        long uptimeMillis = MAX_UPTIME_MILLIS;
        long declined = 0;
        List<String> decliners = new ArrayList<>(0);
        List<State> states = new ArrayList<>(partials.size());
        for (PartialResult partial : partials) {
            hostsHash += partial.hostsHash;
            uptimeMillis = Math.min(uptimeMillis, partial.uptimeMillis);
            declined += partial.declined;
            decliners.addAll(partial.decliners);
            states.add(partial.state(pass));
        }
        List<String> named = decliners.subList(0, Math.min(decliners.size(), MAX_NAMES));
        return new PartialResult(hostsHash, uptimeMillis, declined, named, pass.encode(pass.merge(states)));
    }

    State state(Pass pass) {
        return state.length == 0 ? pass.merge(List.of()) : pass.decode(state);
    }

    byte[] encode() {
        return new ByteWriter()
                .fixed64(hostsHash)
                .varint(uptimeMillis)
                .varint(declined)
                .list(decliners, (name, out) -> out.text(name))
                .raw(state)
                .toByteArray();
    }

    /** No bytes are the result of no hosts. */
    static PartialResult decode(byte[] bytes) {
        if (bytes.length == 0) {
            return new PartialResult(0, MAX_UPTIME_MILLIS, 0, List.of(), NOTHING);
        }
        ByteReader in = new ByteReader(bytes);
        return new PartialResult(
                in.fixed64(),
                in.upTo(MAX_UPTIME_MILLIS),
                in.upTo(Integer.MAX_VALUE),
                in.list(Names::readHost),
                in.rest());
    }
}
