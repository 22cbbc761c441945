package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.Member;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Child;
import dev.orrery.protocol.overlay.MemberCodec;
import dev.orrery.protocol.overlay.Request;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a row contributes to a request without any of its hosts being asked. */
final class RowReplies {
    static final byte[] NOTHING = {};

    private RowReplies() {}

    /** Null if one of the branch's hosts must be asked. */
    static byte @Nullable [] known(Request request, Branch branch, CellMerger merger) {
        Key key = branch.key();
        if (request instanceof Request.Ask ask) {
            return ask.handler().enters(branch::states, key::covers) ? null : NOTHING;
        }
        if (request instanceof Request.ListChildren children && key.isNamed()) {
            return child(children.queryIds(), branch, merger);
        }
        if (request instanceof Request.ListMembers && key.kind == Key.Kind.HOST) {
            return member(branch, Member.Status.ALIVE, 1);
        }
        if (request instanceof Request.Forget forget) {
            boolean mayHold = key.kind != Key.Kind.HOST && (concerns(forget, key) || key.covers(forget.name()));
            return mayHold
                            && (branch.head().failed() > 0
                                    || branch.head().names().hasDeparted())
                    ? null
                    : NOTHING;
        }
        return null;
    }

    static byte[] ofTombstone(Request request, Row tombstone) {
        if (!(request instanceof Request.ListMembers)) {
            return NOTHING;
        }
        return tombstone.hasNoHosts()
                ? member(tombstone, Member.Status.LEFT, tombstone.key().kind == Key.Kind.HOST ? 1 : 0)
                : member(tombstone, Member.Status.FAILED, tombstone.failedHosts());
    }

    static boolean concerns(Request.Forget forget, Key key) {
        return key.path.equals(forget.name()) || Names.isBelow(key.path, forget.name());
    }

    private static byte[] member(Branch branch, Member.Status status, long hosts) {
        boolean host = branch.key().kind == Key.Kind.HOST;
        String address = host ? branch.head().issuer().address().toString() : "";
        return MemberCodec.encode(new Member(branch.key().label(), address, status, hosts));
    }

    private static byte[] child(List<Long> queryIds, Branch branch, CellMerger merger) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        for (long queryId : queryIds) {
            cells.compute(queryId, (id, old) -> merger.merge(id, branch.states(id), branch.key()));
        }
        Head head = branch.head();
        List<String> names = head.representatives().stream().map(Contact::name).toList();
        boolean host = branch.key().kind == Key.Kind.HOST;
        ByteWriter out = new ByteWriter();
        new Child(branch.key().path, host, head.members(), head.failed(), names, Cells.of(cells)).write(out);
        return out.toByteArray();
    }
}
