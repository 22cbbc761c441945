package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.trust.Signer;

/**
 * A host's choice in a vote, or its arrival at a barrier.
 *
 * @param party tells apart several waiters on one host; empty in a vote
 * @param choice of an arrival, the run of its host that made it; empty in one that format 1 stored
 * @param proof that the host cast it in this very round; empty in a cluster with no authority
 */
record Ballot(String host, String party, String choice, long weight, byte[] proof) {
    static final String PURPOSE = "ballot";
    static final long MAX_WEIGHT = 1_000_000_000_000L;
    static final int MAX_CHOICE_BYTES = 256;

    Ballot(String host, String party, String choice, long weight) {
        this(host, party, choice, weight, new byte[0]);
    }

    /** Identifies the voter, who may cast only one ballot. No host's name holds a line break. */
    String voter() {
        return voter(host, party);
    }

    static String voter(String host, String party) {
        return host + "\n" + party;
    }

    boolean agreesWith(Ballot other) {
        return choice.equals(other.choice) && weight == other.weight;
    }

    /** What its host signs. */
    byte[] statement(PollId subject, long generation) {
        ByteWriter out = new ByteWriter();
        subject.write(out);
        return out.varint(generation)
                .text(host)
                .text(party)
                .text(choice)
                .varint(weight)
                .toByteArray();
    }

    Ballot signed(Signer signer, PollId subject, long generation) {
        return new Ballot(host, party, choice, weight, signer.sign(PURPOSE, statement(subject, generation)));
    }

    void write(ByteWriter out) {
        out.text(host).text(party).text(choice).varint(weight).bytes(proof);
    }

    static Ballot read(ByteReader in, PollId subject) {
        Ballot ballot = new Ballot(Names.readHost(in), in.text(), in.text(), in.varint(), in.bytes());
        // Parties in a vote would give a host as many ballots as it liked.
        if (ballot.weight < 1
                || ballot.weight > MAX_WEIGHT
                || ballot.choice.length() > MAX_CHOICE_BYTES
                || !(subject.isBarrier() || ballot.party.isEmpty())) {
            throw new MalformedException("a ballot breaks the rules of " + subject);
        }
        return ballot;
    }
}
