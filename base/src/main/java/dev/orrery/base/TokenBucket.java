package dev.orrery.base;

/** A token bucket that may go into debt, so that one large item is delayed for and never refused. */
public final class TokenBucket {
    private final double burst;
    private final double perMilli;
    private double tokens;
    private long refilledAt = Time.LONG_AGO;

    public TokenBucket(double burst, double perSecond) {
        this.burst = burst;
        this.perMilli = perSecond / 1000;
    }

    /** Takes one token if there is one. */
    public boolean take(long now) {
        refill(now);
        if (tokens < 1) {
            return false;
        }
        tokens--;
        return true;
    }

    public boolean isSpent(long now) {
        refill(now);
        return tokens < 1;
    }

    public void exhaust(long now) {
        refill(now);
        tokens = Math.min(tokens, 0);
    }

    public void spend(double amount, long now) {
        refill(now);
        tokens -= amount;
    }

    /** The first moment, not before now, at which there is no debt. */
    public long solventAt(long now) {
        refill(now);
        return tokens >= 0 ? now : now + (long) Math.ceil(-tokens / perMilli);
    }

    private void refill(long now) {
        tokens = Math.min(burst, tokens + (now - refilledAt) * perMilli);
        refilledAt = now;
    }
}
