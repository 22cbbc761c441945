package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;

/** What is to be fetched from some hosts. */
public sealed interface Errand {
    void write(ByteWriter out);

    static Errand read(ByteReader in) {
        return switch (in.u8()) {
            case 0 -> new Ask(in.bytes());
            case 1 -> new ReadStanding(in.fixed64());
            case 2 -> new ListMembers();
            case 3 -> new ListChildren(in.list(ByteReader::fixed64));
            case 4 -> new Forget(Names.readZone(in));
            default -> throw new MalformedException("unknown errand");
        };
    }

    /** A {@link Survey}, which every host answers for itself. */
    record Ask(byte[] question) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(0).bytes(question);
        }
    }

    /** The state of a standing query. */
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

    /** A zone's children, with their states of these queries. */
    record ListChildren(List<Long> queryIds) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(3).list(queryIds, (id, to) -> to.fixed64(id));
        }
    }

    /** Forgets the failed host or zone of a name, and those under it. */
    record Forget(String name) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(4).text(name);
        }
    }
}
