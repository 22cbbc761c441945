package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Revocation;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Notary;
import dev.orrery.protocol.trust.Role;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides which entries of the catalog count. With no authority, all do but revocations. Under one, an entry needs an
 * admin's signature, or for a revocation its authority's, and a revoked certificate's entries count only if its
 * revocation upholds them.
 */
final class Vetting {
    /** Each takes about a millisecond. The rest of a long catalog follows by gossip. */
    private static final int MAX_CHECKED_AT_ONCE = 300;

    /** So that a zone's authority cannot fill every host's disk. */
    private static final int MAX_DELEGATED_REVOCATIONS = 16_384;

    private final Station station;
    private final Notary notary;

    Vetting(Station station) {
        this.station = station;
        this.notary = station.notary;
    }

    /**
     * The stored catalog as it stands now. Entries from before the cluster had this authority stay in force here, but other
     * hosts accept them only once an admin that has them has signed them, as it does when it starts.
     */
    Catalog restore(Catalog stored) {
        Predicate<Entry> foreign = entry -> !notary.recognizes(entry.proof());
        if (!notary.certified()) {
            return stored.without(Revocation.class::isInstance);
        }
        Catalog ours = enforce(stored.without(foreign));
        List<Entry> inherited = stored.entries().stream()
                .filter(entry -> foreign.test(entry) && !(entry instanceof Revocation))
                .map(entry -> entry.proved(new byte[0]))
                .map(entry -> notary.isAdmin() ? sign(entry) : entry)
                .toList();
        return ours.merge(new Catalog.News(inherited));
    }

    Entry sign(Entry entry) {
        return entry.isSigned() ? entry : entry.proved(notary.sign(Entry.PURPOSE, entry.statement()));
    }

    /** The catalog with those of the entries that count. */
    Catalog merge(Catalog catalog, Catalog.News news) {
        if (!notary.certified()) {
            return catalog.merge(only(news.entries(), entry -> !(entry instanceof Revocation)));
        }
        List<Entry> fresh = news.entries().stream()
                .filter(catalog::isNews)
                .sorted(Comparator.comparingInt(Vetting::urgency))
                .limit(MAX_CHECKED_AT_ONCE)
                .toList();
        // Revocations come first, or a void entry could displace a good one.
        Catalog revoked = catalog.merge(only(fresh, entry -> entry instanceof Revocation && counts(entry, catalog)));
        Catalog enforced = revoked.hash() == catalog.hash() ? catalog : enforce(revoked);
        return enforced.merge(only(fresh, entry -> !(entry instanceof Revocation) && counts(entry, enforced)));
    }

    /** The entries that were signed under a certificate, or under those that it issued. */
    List<Fingerprint> signedUnder(Fingerprint certificate, Catalog catalog) {
        return catalog.entries().stream()
                .filter(entry -> {
                    Certificate signer = notary.claimant(entry.proof());
                    return signer != null
                            && signer.chain()
                                    .anyMatch(link -> link.fingerprint().equals(certificate));
                })
                .map(Entry::fingerprint)
                .toList();
    }

    boolean counts(Entry entry, Catalog catalog) {
        Certificate signer = notary.signer(Entry.PURPOSE, entry.statement(), entry.proof());
        if (signer == null || !maySign(signer, entry, catalog)) {
            station.log.warn(
                    "forged", "ignored a change to the queries, keys or revocations that no admin or authority signed");
            return false;
        }
        return stands(entry, signer, catalog);
    }

    private static boolean maySign(Certificate signer, Entry entry, Catalog catalog) {
        if (!(entry instanceof Revocation revocation)) {
            return signer.role() == Role.ADMIN;
        }
        return signer.role() == Role.AUTHORITY
                && signer.fingerprint().equals(revocation.ban().authority())
                && (signer.issuers().isEmpty() || catalog.entries().size() < MAX_DELEGATED_REVOCATIONS);
    }

    private boolean stands(Entry entry, Certificate signer, Catalog catalog) {
        return notary.bansOn(signer).stream()
                .allMatch(ban -> catalog.entry(Revocation.nameOf(ban)) instanceof Revocation it && it.upholds(entry));
    }

    /** Puts the catalog's revocations into effect, and returns it without what they make void. */
    private Catalog enforce(Catalog catalog) {
        ban(catalog);
        Catalog rest = catalog.without(entry -> {
            Certificate signer = notary.claimant(entry.proof());
            return signer != null && !stands(entry, signer, catalog);
        });
        ban(rest);
        return rest;
    }

    private void ban(Catalog catalog) {
        notary.ban(
                catalog.entries(Revocation.class).stream().map(Revocation::ban).collect(Collectors.toSet()));
    }

    private static Catalog.News only(List<Entry> entries, Predicate<Entry> wanted) {
        return new Catalog.News(entries.stream().filter(wanted).toList());
    }

    private static int urgency(Entry entry) {
        if (entry instanceof Definition definition) {
            return definition.isRemoval() ? 3 : 2;
        }
        return entry instanceof Revocation ? 0 : 1;
    }
}
