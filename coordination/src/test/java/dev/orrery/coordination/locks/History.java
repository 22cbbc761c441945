package dev.orrery.coordination.locks;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Who believed that they held which lock, and when, by the simulation's one true clock. */
final class History {
    /** A holder is taken at its word until it releases or its lease is up, even if its agent has crashed. */
    static final class Hold {
        private final String host;
        private final LeaseRenewer renewer;
        private final long fromMillis;
        private long releasedAtMillis = Long.MAX_VALUE;

        private Hold(String host, LeaseRenewer renewer, long fromMillis) {
            this.host = host;
            this.renewer = renewer;
            this.fromMillis = fromMillis;
        }

        void released(long nowMillis) {
            releasedAtMillis = nowMillis;
        }

        long untilMillis() {
            return Math.min(releasedAtMillis, fromMillis + renewer.remainingMillis(fromMillis));
        }

        @Override
        public String toString() {
            return host + " with fence " + renewer.key().fence() + " from " + fromMillis + " to " + untilMillis();
        }
    }

    private final Map<String, List<Hold>> holds = new TreeMap<>();

    /** The host's own clock must be the true one. */
    Hold granted(String host, LeaseRenewer renewer, long nowMillis) {
        Hold hold = new Hold(host, renewer, nowMillis);
        holds.computeIfAbsent(renewer.key().lock(), lock -> new ArrayList<>()).add(hold);
        return hold;
    }

    int size() {
        return holds.values().stream().mapToInt(List::size).sum();
    }

    List<String> violations() {
        List<String> found = new ArrayList<>();
        holds.forEach((lock, inOrder) -> {
            Hold longest = inOrder.get(0);
            for (int i = 1; i < inOrder.size(); i++) {
                Hold earlier = inOrder.get(i - 1);
                Hold later = inOrder.get(i);
                if (later.fromMillis < longest.untilMillis()) {
                    found.add("overlap on " + lock + ": " + longest + ", and " + later);
                }
                longest = later.untilMillis() > longest.untilMillis() ? later : longest;
                if (later.renewer.key().fence() <= earlier.renewer.key().fence()) {
                    found.add("the fence of " + lock + " did not rise: " + earlier + ", then " + later);
                }
            }
        });
        return found;
    }

    @Override
    public String toString() {
        return holds.toString();
    }
}
