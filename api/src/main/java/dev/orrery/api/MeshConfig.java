package dev.orrery.api;

/**
 * How a host takes part in a mesh.
 *
 * @param election the same on every host
 * @param priority this host's claim to lead: the highest wins, and of those the smallest name
 * @param linkLength the length of a link that has no cost at either end
 */
public record MeshConfig(Algorithm election, double priority, LinkLength linkLength) {
    public static final MeshConfig DEFAULT = new MeshConfig(Algorithm.PULSE, 0, LinkLength.HOP);

    /** The elections that a mesh can run.  */
    public enum Algorithm {
        PULSE,
        WAVE,
        FEEDBACK
    }

    /** What the tree's paths are shortest in. */
    public enum LinkLength {
        /** Every link counts 1. */
        HOP,
        /** A link counts its round trip in milliseconds. */
        RTT
    }

    public MeshConfig {
        if (!Double.isFinite(priority)) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT, "the priority must be a finite number, but is " + priority);
        }
    }

    public MeshConfig withElection(Algorithm value) {
        return new MeshConfig(value, priority, linkLength);
    }

    public MeshConfig withPriority(double value) {
        return new MeshConfig(election, value, linkLength);
    }

    public MeshConfig withLinkLength(LinkLength value) {
        return new MeshConfig(election, priority, value);
    }
}
