package dev.orrery.coordination.locks.wire;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.protocol.trust.Signer;

/** What voters are asked to do. The encoding is also that of the stored log. */
public sealed interface LockOperation {
    void write(ByteWriter out);

    /** The same, as the act of a host whose name is proven. */
    default LockOperation by(String sender) {
        return this;
    }

    static LockOperation read(ByteReader in) {
        return known(read(in.u8(), in));
    }

    /** A request may come from a later version, and is then refused. In a log, nothing may be skipped. */
    static LockOperation readRequested(ByteReader in) {
        return read(in.u8(), in);
    }

    /** Also reads what only a leader writes to its log. */
    static LockOperation readLogged(ByteReader in) {
        int tag = in.u8();
        return tag == 8 ? new Stamped(in.varint(), read(in)) : known(read(tag, in));
    }

    private static LockOperation known(LockOperation operation) {
        if (operation instanceof Unknown) {
            throw new MalformedException("unknown operation on a lock");
        }
        return operation;
    }

    private static LockOperation read(int tag, ByteReader in) {
        return switch (tag) {
            case 0 -> new Probe();
            case 1 -> new Take(in.text(), in.fixed64(), Names.readHost(in), in.varint(), in.bool());
            case 2 -> new Renew(in.text(), in.fixed64(), in.varint(), in.text());
            case 3 -> new Release(in.text(), in.fixed64(), in.text());
            case 4 -> new Expire(in.text(), in.fixed64(), in.varint());
            case 5 -> new Show(in.text());
            case 6 -> new Replace(Names.readHost(in), Names.readHost(in), in.fixed64(), in.bytes(), in.fixed64());
            case 7 -> new Withdraw(in.text(), in.fixed64(), in.text());
            default -> new Unknown(tag);
        };
    }

    /** One that a later version has added. */
    record Unknown(int tag) implements LockOperation {
        @Override
        public void write(ByteWriter out) {
            out.u8(tag);
        }
    }

    /** Asks a voter how it stands. In the log it does nothing. */
    record Probe() implements LockOperation {
        @Override
        public void write(ByteWriter out) {
            out.u8(0);
        }
    }

    /** Makes a claim. Unless {@code queue} is set, it makes none on a held lock. */
    record Take(String lock, long id, String host, long ttlMillis, boolean queue) implements LockOperation {
        /** Whether that host may renew or end the claim. An empty name, as where none is proven, may. */
        public boolean yieldsTo(String sender) {
            return sender.isEmpty() || sender.equals(host);
        }

        @Override
        public LockOperation by(String sender) {
            return new Take(lock, id, sender, ttlMillis, queue);
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(1).text(lock).fixed64(id).text(host).varint(ttlMillis).bool(queue);
        }
    }

    /** Renews a claim, and never makes one. */
    record Renew(String lock, long id, long fence, String by) implements LockOperation {
        @Override
        public LockOperation by(String sender) {
            return new Renew(lock, id, fence, sender);
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(2).text(lock).fixed64(id).varint(fence).text(by);
        }
    }

    record Release(String lock, long id, String by) implements LockOperation {
        @Override
        public LockOperation by(String sender) {
            return new Release(lock, id, sender);
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(3).text(lock).fixed64(id).text(by);
        }
    }

    /** Ends a claim that is still queued. One that holds its lock stays, since its owner may have been told so. */
    record Withdraw(String lock, long id, String by) implements LockOperation {
        @Override
        public LockOperation by(String sender) {
            return new Withdraw(lock, id, sender);
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(7).text(lock).fixed64(id).text(by);
        }
    }

    /** A request in the log, with the {@linkplain LockRequest#seen position that its sender had seen}. */
    record Stamped(long seen, LockOperation operation) implements LockOperation {
        @Override
        public void write(ByteWriter out) {
            operation.write(out.u8(8).varint(seen));
        }
    }

    /** Ends a claim, unless it has been renewed since the given index of the log. Only a leader proposes it. */
    record Expire(String lock, long id, long renewedIndex) implements LockOperation {
        @Override
        public void write(ByteWriter out) {
            out.u8(4).text(lock).fixed64(id).varint(renewedIndex);
        }
    }

    /** Lists a page of the locks whose names follow this one. */
    record Show(String after) implements LockOperation {
        @Override
        public void write(ByteWriter out) {
            out.u8(5).text(after);
        }
    }

    /**
     * Takes the next step toward giving one voter's place to another. All steps of one request share an id.
     *
     * @param challenge from the leader's latest answer, which shows that this is no late copy
     */
    record Replace(String old, String successor, long id, byte[] proof, long challenge) implements LockOperation {
        private static final String PURPOSE = "replace a voter";

        public static Replace signed(String old, String successor, long id, Signer signer) {
            return new Replace(old, successor, id, signer.sign(PURPOSE, statement(old, successor, id)), 0);
        }

        public Replace answering(long latest) {
            return new Replace(old, successor, id, proof, latest);
        }

        /** Whoever may choose the voters may grant any lock. */
        public boolean isAllowed(Signer signer, String sender) {
            byte[] statement = statement(old, successor, id);
            return !signer.certified()
                    || (signer.verifies(sender, PURPOSE, statement, proof)
                            && signer.verifiesAdmin(PURPOSE, statement, proof));
        }

        private static byte[] statement(String old, String successor, long id) {
            return new ByteWriter().text(old).text(successor).fixed64(id).toByteArray();
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(6).raw(statement(old, successor, id)).bytes(proof).fixed64(challenge);
        }
    }
}
