package dev.orrery.protocol.catalog;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.base.Names;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes that each signer can have every host store. Each signer has its own quota, so none can crowd out
 * another. A zone's authority can make any number of authorities below itself, so those share a second quota as well.
 *
 * <p>An agent refuses a change that would bring a quota near its end. Entries that pass it anyway are dropped, by a
 * rule that ignores the order in which they arrived, so that hosts still agree.
 */
public final class Quotas {
    private static final int MIB = 1 << 20;
    private static final int MAX_REVOCATION_OR_SUMMARY_BYTES = MIB;
    private static final int MAX_ENTRY_BYTES = 256 << 10;
    private static final int SMALLEST_QUOTA_BYTES = MIB;

    /** Every entry but a revocation counts as at least this large, which limits their number too. */
    private static final int MIN_COST_BYTES = 2048;

    /** The order in which entries get room. */
    private static final Comparator<Entry> PRECEDENCE = Comparator.<Entry, Version.Kind>comparing(
                    entry -> entry.version().kind())
            .thenComparingLong(entry -> entry.version().stamp())
            .thenComparingInt(Entry::sizeBytes)
            .thenComparingLong(Entry::id);

    /**
     * @param signer null for all that is not signed
     * @param below whether it is for the authorities below the signer
     */
    private record Quota(MapName map, @Nullable Fingerprint signer, boolean below, String owner, int bytes) {}

    private final Signer verifier;
    private final NodeLog log;

    Quotas(Signer verifier, NodeLog log) {
        this.verifier = verifier;
        this.log = log;
    }

    /** Why no host takes the entry, whoever signed it. */
    public static Optional<String> flawOf(Entry entry) {
        if (entry instanceof Revocation revocation && revocation.isStamped()) {
            return Optional.of("it has a stamp, and a revocation has none");
        }
        boolean listsOthers = entry instanceof Revocation || entry.version().kind() == Version.Kind.SUMMARY;
        int limit = listsOthers ? MAX_REVOCATION_OR_SUMMARY_BYTES : MAX_ENTRY_BYTES;
        return entry.sizeBytes() > limit
                ? Optional.of("it has " + (entry.sizeBytes() >> 10) + " KiB, and the limit is " + (limit >> 10))
                : Optional.empty();
    }

    /** Throws unless there is room to spare, for changes that other agents make at the same moment. */
    public void requireRoom(Entry entry, Catalog catalog) {
        if (isFarBelowAnyQuota(catalog, entry.map(), cost(entry))) {
            return;
        }
        Map<Quota, Long> used = new HashMap<>();
        Stream.concat(catalog.map(entry.map()).writes().stream(), Stream.of(entry))
                .forEach(held -> quotasOf(held).forEach(quota -> used.merge(quota, cost(held), Long::sum)));
        for (Quota quota : quotasOf(entry)) {
            if (used.getOrDefault(quota, 0L) > quota.bytes - quota.bytes / 16) {
                throw new OrreryException(
                        OrreryException.Kind.CONFLICT,
                        "the change would pass " + describe(quota) + "; "
                                + (entry instanceof Revocation
                                        ? "revoke with an authority above it"
                                        : "remove something first"));
            }
        }
    }

    /**
     * The writes to open maps that fit their quotas. An honest host sends no more than that. Merging an unlimited
     * number, only for {@link #enforce} to drop them, could keep this host busy for minutes.
     */
    static List<Entry> openWritesThatFit(List<Entry> entries) {
        Map<MapName, Long> used = new EnumMap<>(MapName.class);
        List<Entry> fitting = new ArrayList<>();
        for (Entry entry : entries.stream()
                .filter(it -> it.map().isOpen())
                .sorted(PRECEDENCE)
                .toList()) {
            if (used.merge(entry.map(), cost(entry), Long::sum) <= unsigned(entry.map()).bytes) {
                fitting.add(entry);
            }
        }
        return fitting;
    }

    /** The catalog without the entries that there is no room for. */
    Catalog enforce(Catalog catalog) {
        Map<Quota, Long> used = new HashMap<>();
        Set<Entry> excess = new HashSet<>();
        Stream.of(MapName.values())
                .filter(map -> !isFarBelowAnyQuota(catalog, map, 0))
                .flatMap(map -> catalog.map(map).writes().stream())
                .sorted(PRECEDENCE)
                .forEachOrdered(entry -> {
                    List<Quota> quotas = quotasOf(entry);
                    Optional<Quota> full = quotas.stream()
                            .filter(quota -> used.getOrDefault(quota, 0L) + cost(entry) > quota.bytes)
                            .findFirst();
                    if (full.isPresent()) {
                        log.warn("quota", "dropped changes that pass " + describe(full.get()));
                        excess.add(entry);
                    } else {
                        quotas.forEach(quota -> used.merge(quota, cost(entry), Long::sum));
                    }
                });
        return excess.isEmpty() ? catalog : catalog.without(excess::contains);
    }

    private boolean isFarBelowAnyQuota(Catalog catalog, MapName map, long moreBytes) {
        long most = catalog.map(map).sizeBytes()
                + (long) MIN_COST_BYTES * catalog.map(map).writes().size()
                + moreBytes;
        return most < (map.isOpen() || !verifier.certified() ? unsigned(map).bytes : SMALLEST_QUOTA_BYTES) * 0.9;
    }

    private static long cost(Entry entry) {
        return entry instanceof Revocation ? entry.sizeBytes() : Math.max(entry.sizeBytes(), MIN_COST_BYTES);
    }

    private List<Quota> quotasOf(Entry entry) {
        Certificate signer = entry.isSigned() ? verifier.claimant(entry.proof()) : null;
        if (signer == null) {
            return List.of(unsigned(entry.map()));
        }
        List<Quota> quotas = new ArrayList<>();
        quotas.add(new Quota(entry.map(), signer.fingerprint(), false, "the " + signer, bytesOf(signer)));
        signer.issuers().stream()
                .filter(Quotas::isOfAZone)
                .forEach(above -> quotas.add(new Quota(
                        entry.map(), above.fingerprint(), true, "the delegates of the " + above, bytesOf(above))));
        return quotas;
    }

    private static Quota unsigned(MapName map) {
        return map.isOpen()
                ? new Quota(map, null, false, "the " + map.name().toLowerCase(Locale.ROOT), 8 * MIB)
                : new Quota(map, null, false, "the standing queries and keys", 64 * MIB);
    }

    private static int bytesOf(Certificate signer) {
        if (!isOfAZone(signer)) {
            return 32 * MIB;
        }
        return signer.issuers().stream().anyMatch(Quotas::isOfAZone) ? SMALLEST_QUOTA_BYTES : 4 * MIB;
    }

    private static boolean isOfAZone(Certificate certificate) {
        return certificate.role() == Role.AUTHORITY && !certificate.name().equals(Names.ROOT);
    }

    private static String describe(Quota quota) {
        return "the quota of " + quota.bytes / MIB + " MiB for " + quota.owner;
    }
}
