package dev.orrery.api;

import java.util.List;

/**
 * A host, or a group of hosts whose names are no longer known: a zone that failed or left as a whole, or {@code /eu/*}
 * for part of a zone.
 *
 * @param address empty where the entry is not one host
 * @param hosts how many it stands for; 0 if hosts left and their number is not known
 * @param neighbors the hosts that a live host of a mesh has links to, by name
 */
public record Member(String name, String address, Status status, long hosts, List<String> neighbors) {
    /** A host that was forgotten is not listed. */
    public enum Status {
        ALIVE,
        FAILED,
        LEFT
    }

    public Member(String name, String address, Status status, long hosts) {
        this(name, address, status, hosts, List.of());
    }
}
