package dev.orrery.protocol.catalog;

import dev.orrery.api.Role;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Decides which entries of the catalog count. With no authority, all count except revocations. Under one, an entry
 * needs an admin's signature, or for a revocation its authority's, and the entries of a revoked certificate count only
 * if the revocation lists them. Any member may write to an open map. {@link Quotas} limit the size of them all.
 */
public final class CatalogValidator {
    /** Each signature takes about a millisecond to check. The rest of a long catalog follows by gossip. */
    private static final int MAX_CHECKED_AT_ONCE = 300;

    /** So many fit in a revocation. Only a flood under a stolen authority could come near it. */
    private static final int MAX_UPHELD = 60_000;

    public final Quotas quotas;
    private final NodeContext context;

    CatalogValidator(NodeContext context) {
        this.context = context;
        this.quotas = new Quotas(context.signer, context.log);
    }

    /**
     * Checks the stored catalog against this host's authority. Entries from before the cluster had this authority stay in
     * force here, but other hosts accept them only once an admin that has them has signed them, as it does when it
     * starts.
     */
    Catalog restore(Catalog stored) {
        Catalog wellFormed = stored.without(entry -> !isWellFormed(entry));
        if (!context.signer.certified()) {
            return quotas.enforce(wellFormed.without(Revocation.class::isInstance));
        }
        Predicate<Entry> foreign = entry -> !entry.map().isOpen() && !context.signer.recognizes(entry.proof());
        Catalog ours = enforce(wellFormed.without(foreign));
        List<Entry> inherited = wellFormed
                .entries()
                .filter(entry -> foreign.test(entry) && !(entry instanceof Revocation))
                .map(entry -> entry.proved(new byte[0]))
                .map(entry -> context.signer.isAdmin() ? sign(entry) : entry)
                .toList();
        return withinQuotas(ours.merge(new Catalog.News(inherited)));
    }

    public Entry sign(Entry entry) {
        return entry.isSigned() || entry.map().isOpen()
                ? entry
                : entry.proved(context.signer.sign(Entry.PURPOSE, entry.statement()));
    }

    /** The catalog with those of the entries that count. */
    Catalog merge(Catalog catalog, Catalog.News news) {
        List<Entry> fresh = news.entries().stream()
                .filter(entry -> catalog.isNews(entry) && isWellFormed(entry))
                .toList();
        if (fresh.isEmpty()) {
            return catalog;
        }
        Catalog withOpen = catalog.merge(new Catalog.News(Quotas.openWritesThatFit(fresh)));
        List<Entry> rest = fresh.stream().filter(entry -> !entry.map().isOpen()).toList();
        return withinQuotas(
                context.signer.certified()
                        ? mergeSigned(withOpen, rest)
                        : withOpen.merge(only(rest, entry -> !(entry instanceof Revocation))));
    }

    private Catalog mergeSigned(Catalog catalog, List<Entry> entries) {
        List<Entry> fresh = entries.stream()
                .sorted(Comparator.<Entry, Boolean>comparing(entry -> !(entry instanceof Revocation))
                        .thenComparing(Catalog.SENDING_ORDER))
                .limit(MAX_CHECKED_AT_ONCE)
                .toList();
        // Revocations come first, or a void entry could displace a good one.
        Catalog revoked = catalog.merge(only(fresh, entry -> entry instanceof Revocation && counts(entry, catalog)));
        Catalog enforced = revoked.hash() == catalog.hash() ? catalog : enforce(revoked);
        Catalog.News good = only(fresh, entry -> !(entry instanceof Revocation) && counts(entry, enforced));
        return withoutInherited(enforced.merge(good), good);
    }

    /** Drops each unsigned entry whose name now has a signed one. An admin that never held it could not replace it. */
    private static Catalog withoutInherited(Catalog catalog, Catalog.News signed) {
        Set<Entry> inherited = signed.entries().stream()
                .filter(entry -> entry.version().kind() == Version.Kind.PUT)
                .filter(entry -> catalog.map(entry.map()).live(entry.name()).contains(entry))
                .flatMap(entry -> catalog.map(entry.map()).live(entry.name()).stream())
                .filter(entry -> !entry.isSigned())
                .collect(Collectors.toSet());
        return inherited.isEmpty() ? catalog : catalog.without(inherited::contains);
    }

    private Catalog withinQuotas(Catalog catalog) {
        Catalog rest = quotas.enforce(catalog);
        return rest.hash() == catalog.hash() ? catalog : enforce(rest);
    }

    private boolean isWellFormed(Entry entry) {
        Optional<String> flaw = Quotas.flawOf(entry);
        flaw.ifPresent(why -> context.log.warn("unsound", "ignored a change that no honest agent makes: " + why));
        return flaw.isEmpty();
    }

    /** The entries that were signed under a certificate, or under those that it issued. */
    public List<Fingerprint> signedUnder(Fingerprint certificate, Catalog catalog) {
        return catalog.entries()
                .filter(entry -> {
                    Certificate signer = context.signer.claimant(entry.proof());
                    return signer != null
                            && signer.chain()
                                    .anyMatch(link -> link.fingerprint().equals(certificate));
                })
                .sorted(Catalog.SENDING_ORDER)
                .limit(MAX_UPHELD)
                .map(Entry::fingerprint)
                .toList();
    }

    public boolean counts(Entry entry, Catalog catalog) {
        Certificate signer = context.signer.signer(Entry.PURPOSE, entry.statement(), entry.proof());
        if (signer == null || !maySign(signer, entry)) {
            context.log.warn(
                    "forged", "ignored a change to the queries, keys or revocations that no admin or authority signed");
            return false;
        }
        return survivesRevocations(entry, signer, catalog);
    }

    private static boolean maySign(Certificate signer, Entry entry) {
        if (!(entry instanceof Revocation revocation)) {
            return signer.role() == Role.ADMIN;
        }
        return signer.role() == Role.AUTHORITY
                && signer.fingerprint().equals(revocation.ban().authority());
    }

    private boolean survivesRevocations(Entry entry, Certificate signer, Catalog catalog) {
        return context.signer.bansOn(signer).stream()
                .allMatch(ban -> catalog.entry(Revocation.nameOf(ban)) instanceof Revocation it && it.upholds(entry));
    }

    /** Puts the catalog's revocations into effect, and returns it without what they make void. */
    private Catalog enforce(Catalog catalog) {
        ban(catalog);
        Catalog rest = catalog.without(entry -> {
            Certificate signer = context.signer.claimant(entry.proof());
            return signer != null && !survivesRevocations(entry, signer, catalog);
        });
        ban(rest);
        return rest;
    }

    private void ban(Catalog catalog) {
        context.signer.ban(
                catalog.entries(Revocation.class).stream().map(Revocation::ban).collect(Collectors.toSet()));
    }

    private static Catalog.News only(List<Entry> entries, Predicate<Entry> wanted) {
        return new Catalog.News(entries.stream().filter(wanted).toList());
    }
}
