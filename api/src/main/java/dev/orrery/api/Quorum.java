package dev.orrery.api;

/**
 * The weight that one choice needs. It is a fixed number, so it cannot shrink with the hosts that can be reached.
 *
 * @param weight 0 if no choice can win
 * @param electorate the weight of all who may vote; 0 if it is not stated
 */
public record Quorum(long weight, long electorate) {
    public static final Quorum NONE = new Quorum(0, 0);

    public Quorum {
        within(electorate, 0, Long.MAX_VALUE, "the electorate");
        within(weight, 0, electorate == 0 ? Long.MAX_VALUE : electorate, "the quorum");
    }

    public static Quorum of(long weight) {
        return new Quorum(within(weight, 1, Long.MAX_VALUE, "the quorum"), 0);
    }

    /** More than half of an electorate's weight. */
    public static Quorum majorityOf(long electorate) {
        return new Quorum(within(electorate, 1, Long.MAX_VALUE, "the electorate") / 2 + 1, electorate);
    }

    private static long within(long value, long least, long most, String what) {
        if (value < least || value > most) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT, what + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }
}
