package dev.orrery.protocol.mesh;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;

/** What is to be fetched from the hosts of a scope. */
sealed interface Errand {
    void write(ByteWriter out);

    static Errand read(ByteReader in) {
        return switch (in.u8()) {
            case 0 -> new Ask(in.bytes());
            case 1 -> new ReadStanding(in.fixed64());
            case 2 -> new ListMembers();
            case 3 -> new ListChildren(in.list(ByteReader::fixed64));
            case 4 -> new Forget();
            default -> throw new MalformedException("unknown errand");
        };
    }

    /** A question of the node's. */
    record Ask(byte[] question) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(0).bytes(question);
        }
    }

    /** Each host's own state of a standing query. */
    record ReadStanding(long queryId) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(1).fixed64(queryId);
        }
    }

    record ListMembers() implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(2);
        }
    }

    /** The hosts' own states, grouped by the part of their names that follows the zone. */
    record ListChildren(List<Long> queryIds) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(3).list(queryIds, (id, to) -> to.fixed64(id));
        }
    }

    /** For the leader alone. */
    record Forget() implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(4);
        }
    }
}
