package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Answers a {@link Joiner} with the tables that the two share.
 *
 * <p>A joiner that no row covers will add one to the last of them. Only a few may be about to at once, and only one under
 * each name; the rest wait. So a crowd that starts together finds rows to follow down, instead of each founding its own
 * copy of a zone, and no table grows far past the width at which it splits.
 */
final class JoinHandler {
    private static final int MAX_EXPECTED = 16;

    /** The first field of the reply. */
    enum Verdict {
        /** The sender has not joined either. */
        NOT_JOINED,
        WAIT,
        /** More rows follow if the joiner asks again. */
        PARTIAL,
        COMPLETE;

        static final EnumCodes<Verdict> CODES =
                new EnumCodes<>(WAIT, Map.of(0, NOT_JOINED, 1, WAIT, 2, PARTIAL, 3, COMPLETE));
    }

    private record Expected(String joiner, long until) {}

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final CatalogReplica replica;

    /** By the key of the row to come. */
    private final Map<Key, Expected> expected = new HashMap<>(2);

    JoinHandler(NodeContext context, ZoneTiming timing, View view, CatalogReplica replica) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.replica = replica;
    }

    /** @param tableAgeMillis for how long these tables have existed, here and at the hosts that handed them on */
    void receiveJoin(Peer from, ByteReader in, boolean joined, long tableAgeMillis) {
        boolean sameCatalog = in.fixed64() == replica.catalog().hash();
        Digest digest = Digest.read(in);
        if (context.transport.sendingTo(from.address())) {
            return;
        }
        List<Table> shared = view.sharedWith(from.name());
        ByteWriter out = context.message(MessageType.ADMIT);
        if (!joined || !hasRoom(from)) {
            Verdict.CODES.write(joined ? Verdict.WAIT : Verdict.NOT_JOINED, out);
        } else {
            Digest.Lacking lacking = digest.lacking(view, shared);
            Verdict.CODES
                    .write(lacking.complete() ? Verdict.COMPLETE : Verdict.PARTIAL, out)
                    .varint(tableAgeMillis)
                    .varint(context.transport.roundTrips.toFarthest());
            (sameCatalog ? Catalog.News.NONE : replica.catalog().whole()).write(out);
            List<Update> updates = new ArrayList<>(lacking.updates());
            // No digest lists unconfirmed tombstones, but the joiner's answers must count their hosts too.
            shared.forEach(table -> table.tombstones().stream()
                    .filter(tombstone -> !tombstone.confirmed())
                    .forEach(tombstone -> updates.add(view.update(table, tombstone.row(), 0))));
            out.list(Update.toward(from.address(), updates, context), Update::write);
        }
        context.transport.send(from.address(), out.toByteArray());
    }

    private boolean hasRoom(Peer from) {
        String joiner = from.name();
        if (hasRow(joiner)) {
            return true;
        }
        expected.values().removeIf(entry -> entry.until <= context.now() || hasRow(entry.joiner));
        Key child = view.deepestSharedWith(joiner).scope.childToward(joiner);
        Expected other = expected.get(child);
        if (other == null && expected.size() < MAX_EXPECTED) {
            expected.put(
                    child,
                    new Expected(
                            joiner,
                            context.now()
                                    + timing.toward(from.address(), context).admissionMillis()));
            return true;
        }
        return other != null && other.joiner.equals(joiner);
    }

    private boolean hasRow(String joiner) {
        return view.deepestSharedWith(joiner).hasLiveRowOver(joiner);
    }
}
