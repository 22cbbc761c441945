package dev.orrery.coordination.polls;

import dev.orrery.protocol.Names;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * A host's choice in a vote, or its arrival at a barrier.
 *
 * @param party tells apart several waiters on one host; empty in a vote
 * @param signature room for a proof that the host cast it; empty, and carried as it is
 */
record Ballot(String host, String party, String choice, long weight, String signature) {
    static final long MAX_WEIGHT = 1_000_000_000_000L;

    /** Who may cast only one. No host's name holds a line break. */
    String voter() {
        return host + "\n" + party;
    }

    boolean agreesWith(Ballot other) {
        return choice.equals(other.choice) && weight == other.weight;
    }

    void write(ByteWriter out) {
        out.text(host).text(party).text(choice).varint(weight).text(signature);
    }

    static Ballot read(ByteReader in) {
        return new Ballot(Names.readHost(in), in.text(), in.text(), in.varint(), in.text());
    }
}
