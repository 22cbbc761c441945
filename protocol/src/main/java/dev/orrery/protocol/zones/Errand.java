package dev.orrery.protocol.zones;

import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Cell;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Child;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.support.Log;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a {@link Gather} is to fetch from the hosts under a key. */
sealed interface Errand {
    byte[] NOTHING = {};

    /** What a branch contributes without being asked; null if one of its hosts must be. */
    default byte @Nullable [] known(Branch branch) {
        return null;
    }

    /** What a failed row contributes. */
    default byte[] buried(Row tombstone) {
        return NOTHING;
    }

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

    /** A standing query, which the first host reached in the zone reads from its tables. */
    record ReadStanding(long queryId) implements Errand {
        @Override
        public void write(ByteWriter out) {
            out.u8(1).fixed64(queryId);
        }
    }

    record ListMembers() implements Errand {
        @Override
        public byte @Nullable [] known(Branch branch) {
            return branch.key().kind == Key.Kind.HOST ? member(branch, Member.Status.ALIVE, 1) : null;
        }

        @Override
        public byte[] buried(Row tombstone) {
            return member(tombstone, Member.Status.FAILED, tombstone.casualties());
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(2);
        }

        private static byte[] member(Branch branch, Member.Status status, long hosts) {
            boolean host = branch.key().kind == Key.Kind.HOST;
            String address = host ? branch.head().issuer().address().toString() : "";
            ByteWriter out = new ByteWriter();
            new Member(branch.key().label(), address, status, hosts).write(out);
            return out.toByteArray();
        }
    }

    /** The named children of a zone, whose rows are at hand unless the zone has split into ranges. */
    record ListChildren(List<Long> queryIds) implements Errand {
        byte[] child(Branch branch, Catalog catalog, Log log) {
            NavigableMap<Long, Cell> cells = new TreeMap<>();
            for (long id : queryIds) {
                Cell cell = Issuer.merge(catalog.active(id), branch.states(id), branch.key(), log);
                if (cell != null) {
                    cells.put(id, cell);
                }
            }
            Head head = branch.head();
            List<String> names =
                    head.representatives().stream().map(Contact::name).toList();
            boolean host = branch.key().kind == Key.Kind.HOST;
            ByteWriter out = new ByteWriter();
            new Child(branch.key().path, host, head.members(), head.failed(), names, Cells.of(cells)).write(out);
            return out.toByteArray();
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(3).list(queryIds, (id, to) -> to.fixed64(id));
        }
    }

    /** Forgets the failed host or zone of a name, and those under it. */
    record Forget(String name) implements Errand {
        boolean concerns(Key key) {
            return key.path.equals(name) || Names.isBelow(key.path, name);
        }

        @Override
        public byte @Nullable [] known(Branch branch) {
            Key key = branch.key();
            boolean mayHold = key.kind != Key.Kind.HOST && (concerns(key) || key.covers(name));
            return mayHold && branch.head().failed() > 0 ? null : NOTHING;
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(4).text(name);
        }
    }
}
