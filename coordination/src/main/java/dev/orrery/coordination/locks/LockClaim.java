package dev.orrery.coordination.locks;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place in a lock's queue, whose first place holds the lock. The voters keep it for {@code ttlMillis} after each renewal.
 *
 * @param holder the host that held the lock when the claim was last renewed
 * @param renewedAtMillis by this host's {@linkplain LockClient#leaseMillis clock for leases}, when it sent the latest request that the voters confirmed
 */
public record LockClaim(Key key, boolean held, String holder, long ttlMillis, long renewedAtMillis) {
    public static final long DEFAULT_TTL_MILLIS = 10_000;
    private static final long MIN_TTL_MILLIS = 1_000;
    public static final long MAX_TTL_MILLIS = 3_600_000;

    /** How much faster a voter's clock may run than the holder's: one part in this many. */
    static final int DRIFT_PARTS = 50;

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.:/-]{0,127}");
    private static final Pattern TOKEN = Pattern.compile("(\\d{1,18})-([0-9a-f]{16})");

    /** Names one claim for good. The fence is greater than that of every earlier holder of the lock. */
    public record Key(String lock, long id, long fence) {
        public static Key parse(String lock, String token) {
            Matcher parts = TOKEN.matcher(token);
            if (!parts.matches()) {
                throw new OrreryException(BAD_INPUT, "that is not a lease: give the one that taking the lock returned");
            }
            return new Key(
                    lockName(lock), HexFormat.fromHexDigitsToLong(parts.group(2)), Long.parseLong(parts.group(1)));
        }

        /** The id and the fence, as text. */
        public String token() {
            return fence + "-" + HexFormat.of().toHexDigits(id);
        }
    }

    /** A lock's name in its normal form, which is lower case. */
    public static String lockName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new OrreryException(
                    BAD_INPUT,
                    "a lock's name must be 1 to 128 letters, digits, '_', '.', ':', '/' or '-', and not begin with"
                            + " the last four");
        }
        return name.toLowerCase(Locale.ROOT);
    }

    public static long checkedTtl(long millis) {
        if (millis < MIN_TTL_MILLIS || millis > MAX_TTL_MILLIS) {
            throw new OrreryException(BAD_INPUT, "a lease's time to live must be from a second to an hour");
        }
        return millis;
    }

    /** How long after each renewal to begin the next, and how long before the end to give up. */
    public static long beatMillis(long ttlMillis) {
        return ttlMillis / 5;
    }

    /** How long after the given moment the voters are sure to keep the claim, by any clock. */
    public long validMillis(long fromMillis) {
        long millis = renewedAtMillis + ttlMillis - fromMillis;
        return millis - Math.max(millis, ttlMillis) / DRIFT_PARTS;
    }
}
