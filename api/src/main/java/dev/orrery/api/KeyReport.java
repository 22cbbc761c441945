package dev.orrery.api;

import java.util.List;

/**
 * Which cluster keys the hosts have, asked of them all just now. A key counts once a host has stored it.
 *
 * @param lagging up to 1,000 hosts whose keys, or key in use, are not this host's
 * @param left hosts or zones that stopped cleanly, and have neither returned nor been forgotten
 */
public record KeyReport(List<Key> keys, Coverage coverage, List<String> lagging, List<String> left) implements Covered {
    /**
     * @param id a fingerprint of the key, which is safe to show
     * @param installed how many hosts accept it
     * @param used how many hosts encrypt with it
     */
    public record Key(String id, long installed, long used) {}
}
