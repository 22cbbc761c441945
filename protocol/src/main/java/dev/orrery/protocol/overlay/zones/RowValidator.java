package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Names;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.trust.Signer;
import org.jspecify.annotations.Nullable;

/** Checks what a row says of its hosts, and that its sender belongs to the row's zone. */
final class RowValidator {
    private RowValidator() {}

    /**
     * Why the row cannot be believed under an authority; null if it can. A revoked host's claim still passes, so that all
     * hosts judge a row alike whenever it reaches them. Nobody can talk to that host, so it is soon evicted.
     */
    static @Nullable String flaw(Row row, Table table, Signer signer) {
        if (!signer.certified()) {
            return null;
        }
        Key within = row.key().kind == Key.Kind.LOST ? table.scope : row.key();
        for (Contact contact : row.head().contacts()) {
            if (!within.covers(contact.name())) {
                return contact.name() + " cannot represent " + within.label();
            }
            if (!contact.isSigned(signer)) {
                return "the address of " + contact.name() + " is not signed by that host";
            }
        }
        return null;
    }

    /** Drops rows that were corrupted in memory. No peer would accept them, so no peer would ever evict them. */
    static void audit(View view, Table table, Signer signer) {
        if (signer.certified()) {
            table.sharedRows().stream()
                    .filter(row -> flaw(row, table, signer) != null)
                    .forEach(row -> view.drop(table, row.key()));
        }
    }

    /** Only the hosts of a zone hold its table. */
    static boolean mayWrite(Peer sender, Table table) {
        return Names.isBelow(sender.name(), table.scope.path);
    }
}
