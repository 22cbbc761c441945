package dev.orrery.sim.rounds;

/**
 * How unkind the world is. Start from {@link #PERFECT}.
 *
 * @param noise each end of a link measures it as its length times 1 + ε, with ε drawn anew each round from ± this
 * @param mobility each round, a node lies up to this many radio ranges from its place, in any direction
 * @param loss the chance that a neighbour misses a message
 * @param expiryRounds how long a neighbour's last message counts; 0 to leave that to {@link #messageLifeRounds}
 */
public record Conditions(double noise, double mobility, double loss, Schedule schedule, int expiryRounds) {
    public static final Conditions PERFECT = new Conditions(0, 0, 0, Schedule.SYNCHRONOUS, 0);

    private static final double FALSE_EXPIRY_CHANCE = 1e-9;
    private static final int MAX_EXPIRY_ROUNDS = 100_000;

    public Conditions {
        require(noise >= 0 && noise < 1, "noise must be at least 0 and below 1", noise);
        require(mobility >= 0 && mobility <= 2, "mobility must be from 0 to 2", mobility);
        require(loss >= 0 && loss < 1, "loss must be at least 0 and below 1 (10% is 0.1)", loss);
        require(
                expiryRounds >= 0 && expiryRounds <= MAX_EXPIRY_ROUNDS,
                "expiry must be from 0 to " + MAX_EXPIRY_ROUNDS,
                expiryRounds);
    }

    private static void require(boolean holds, String rule, Number value) {
        if (!holds) {
            throw new IllegalArgumentException(rule + ", but is " + value);
        }
    }

    public Conditions withNoise(double value) {
        return new Conditions(value, mobility, loss, schedule, expiryRounds);
    }

    public Conditions withMobility(double value) {
        return new Conditions(noise, value, loss, schedule, expiryRounds);
    }

    public Conditions withLoss(double value) {
        return new Conditions(noise, mobility, value, schedule, expiryRounds);
    }

    public Conditions withSchedule(Schedule value) {
        return new Conditions(noise, mobility, loss, value, expiryRounds);
    }

    public Conditions withExpiryRounds(int value) {
        return new Conditions(noise, mobility, loss, schedule, value);
    }

    /** The expiry if one is set. Otherwise, just so long that loss or a slow clock all but never drops a live link. */
    public int messageLifeRounds() {
        if (expiryRounds > 0) {
            return expiryRounds;
        }
        double tries = loss == 0 ? 1 : Math.ceil(Math.log(FALSE_EXPIRY_CHANCE) / Math.log(loss) - 1e-6);
        return (int) Math.min(MAX_EXPIRY_ROUNDS, schedule == Schedule.SYNCHRONOUS ? tries : Math.ceil(1.25 * tries));
    }

    /** Whether nothing is left to chance or to expire, so that a state that repeats once repeats for ever. */
    boolean steady() {
        return noise == 0 && mobility == 0 && loss == 0 && schedule == Schedule.SYNCHRONOUS && expiryRounds <= 1;
    }
}
