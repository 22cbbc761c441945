package dev.orrery.protocol.zones;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Notary;
import org.jspecify.annotations.Nullable;

/** Checks what a row says of its hosts, and that its sender has any business with its table. */
final class Claims {
    private Claims() {}

    /** Why the row cannot be believed; null if it can. A tombstone may name hosts that have since been revoked. */
    static @Nullable String flaw(Row row, Table table, Notary notary) {
        Key within = row.key().kind == Key.Kind.REMNANT ? table.scope : row.key();
        for (Contact contact : row.head().contacts()) {
            if (!within.covers(contact.name())) {
                return contact.name() + " cannot represent " + within.label();
            }
            if (notary.certified()) {
                Certificate signer = contact.signer(notary);
                if (signer == null) {
                    return "the address of " + contact.name() + " is not signed by that host";
                }
                if (row.isAlive() && contact.equals(row.head().issuer()) && notary.isRevoked(signer)) {
                    return "the certificate of " + contact.name() + " is revoked";
                }
            }
        }
        return null;
    }

    /** Only the hosts of a zone hold its table. */
    static boolean mayWrite(Peer sender, Table table) {
        return Names.isBelow(sender.name(), table.scope.path);
    }
}
