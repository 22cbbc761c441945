package dev.orrery.protocol.zones;

import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Cell;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Child;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.support.Log;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a row contributes to an errand without any of its hosts being asked. */
final class RowReplies {
    static final byte[] NOTHING = {};

    private RowReplies() {}

    /** Null if one of the branch's hosts must be asked. */
    static byte @Nullable [] known(Errand errand, Branch branch, Catalog catalog, Log log) {
        Key key = branch.key();
        if (errand instanceof Errand.ListChildren children && key.isNamed()) {
            return child(children.queryIds(), branch, catalog, log);
        }
        if (errand instanceof Errand.ListMembers && key.kind == Key.Kind.HOST) {
            return member(branch, Member.Status.ALIVE, 1);
        }
        if (errand instanceof Errand.Forget forget) {
            boolean mayHold = key.kind != Key.Kind.HOST && (concerns(forget, key) || key.covers(forget.name()));
            return mayHold
                            && (branch.head().failed() > 0
                                    || branch.head().names().hasDeparted())
                    ? null
                    : NOTHING;
        }
        return null;
    }

    static byte[] buried(Errand errand, Row tombstone) {
        if (!(errand instanceof Errand.ListMembers)) {
            return NOTHING;
        }
        return tombstone.isVacant()
                ? member(tombstone, Member.Status.LEFT, tombstone.key().kind == Key.Kind.HOST ? 1 : 0)
                : member(tombstone, Member.Status.FAILED, tombstone.casualties());
    }

    static boolean concerns(Errand.Forget forget, Key key) {
        return key.path.equals(forget.name()) || Names.isBelow(key.path, forget.name());
    }

    private static byte[] member(Branch branch, Member.Status status, long hosts) {
        boolean host = branch.key().kind == Key.Kind.HOST;
        String address = host ? branch.head().issuer().address().toString() : "";
        ByteWriter out = new ByteWriter();
        new Member(branch.key().label(), address, status, hosts).write(out);
        return out.toByteArray();
    }

    private static byte[] child(List<Long> queryIds, Branch branch, Catalog catalog, Log log) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        for (long id : queryIds) {
            Cell cell = Issuer.merge(catalog.active(id), branch.states(id), branch.key(), log);
            if (cell != null) {
                cells.put(id, cell);
            }
        }
        Head head = branch.head();
        List<String> names = head.representatives().stream().map(Contact::name).toList();
        boolean host = branch.key().kind == Key.Kind.HOST;
        ByteWriter out = new ByteWriter();
        new Child(branch.key().path, host, head.members(), head.failed(), names, Cells.of(cells)).write(out);
        return out.toByteArray();
    }
}
