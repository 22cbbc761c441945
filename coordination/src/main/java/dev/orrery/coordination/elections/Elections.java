package dev.orrery.coordination.elections;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.Leadership;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Inputs;
import dev.orrery.base.Names;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Notices;
import dev.orrery.protocol.services.Registration;
import dev.orrery.protocol.services.Services;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Elects leaders by name. Each candidate sets its rank as one of the {@link Notices}, and every host learns the least
 * rank under each name. So a candidacy ends when its host fails, and each side of a partition has its own leader.
 */
public final class Elections {
    private static final int DIGITS = 16;
    private static final HexFormat HEX = HexFormat.of();

    /** A notice can hold any text, so its form is checked. */
    private static final Pattern RANK = Pattern.compile("\\p{XDigit}{" + DIGITS + "}[^\n]+\n");

    private record Election(String name, String zone) {
        static Election of(String name, String zone) {
            return new Election(Inputs.name(name, "an election"), Names.zone(zone));
        }

        String key() {
            return name + zone;
        }
    }

    private final Scheduler scheduler;
    private final Membership membership;
    private final Notices notices;
    private final List<Follower> followers = new ArrayList<>(0);
    private Map<String, String> seen = Map.of();
    private long candidacies;

    public Elections(Services services) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.notices = services.notices();
        membership.onChange(this::tellChanges);
    }

    public Leadership leader(String name, String zone) {
        Election election = Election.of(name, zone);
        return leadership(election, notices.least().get(election.key()), "");
    }

    /** Tells the listener who leads, now and at each change. */
    public Registration follow(String name, String zone, Consumer<Leadership> listener) {
        membership.requireJoined();
        return add(new Follower(Election.of(name, zone), "", listener));
    }

    /**
     * The same, as a candidate until it is cancelled, which tells a leader that it no longer leads. The highest priority
     * wins, and then the first host by name.
     */
    public Registration stand(String name, String zone, long priority, Consumer<Leadership> listener) {
        Election election = Election.of(name, zone);
        if (!Names.isBelow(membership.self(), election.zone)) {
            throw new OrreryException(
                    BAD_INPUT,
                    membership.self() + " is not in the zone " + election.zone + ", so it cannot stand there");
        }
        membership.requireJoined();
        // Ranks order as text: the priority, reversed; the host; and the earlier of two candidacies on one host.
        String rank = HEX.toHexDigits(priority ^ Long.MAX_VALUE) + membership.self() + "\n" + candidacy();
        Follower candidate = new Follower(election, rank, listener);
        publishBestRank(election, Stream.concat(followers.stream(), Stream.of(candidate)));
        return add(candidate);
    }

    private String candidacy() {
        String digits = Long.toHexString(candidacies++);
        return (char) ('a' + digits.length()) + digits;
    }

    private Registration add(Follower follower) {
        followers.add(follower);
        scheduler.soon(() -> follower.tell(ranks()));
        return follower;
    }

    private void publishBestRank(Election election, Stream<Follower> all) {
        Optional<String> best = all.filter(follower -> follower.election.equals(election) && !follower.rank.isEmpty())
                .map(follower -> follower.rank)
                .min(Comparator.naturalOrder());
        notices.set(election.key(), best.orElse(null));
    }

    @SuppressWarnings("ReferenceEquality") // Unchanged notices are the same map.
    private void tellChanges() {
        Map<String, String> ranks = followers.isEmpty() ? Map.of() : ranks();
        if (ranks != seen) {
            seen = ranks;
            List.copyOf(followers).forEach(follower -> follower.tell(ranks));
        }
    }

    /** A host that cannot see the fleet knows of no leader, and so stops leading. */
    private Map<String, String> ranks() {
        try {
            return notices.least();
        } catch (OrreryException unavailable) {
            return Map.of();
        }
    }

    private static Leadership leadership(Election election, @Nullable String best, String own) {
        if (best == null || !RANK.matcher(best).lookingAt()) {
            return new Leadership(election.name, election.zone, Optional.empty(), 0, false);
        }
        long priority = HexFormat.fromHexDigitsToLong(best, 0, DIGITS) ^ Long.MAX_VALUE;
        String host = best.substring(DIGITS, best.indexOf('\n'));
        return new Leadership(election.name, election.zone, Optional.of(host), priority, best.equals(own));
    }

    private final class Follower implements Registration {
        private final Election election;
        private final Consumer<Leadership> listener;

        /** Empty if it only watches. */
        private final String rank;

        private @Nullable Leadership told;
        private boolean cancelled;

        Follower(Election election, String rank, Consumer<Leadership> listener) {
            this.election = election;
            this.rank = rank;
            this.listener = listener;
        }

        void tell(Map<String, String> ranks) {
            Leadership now = leadership(election, ranks.get(election.key()), rank);
            if (!cancelled && !now.equals(told)) {
                told = now;
                listener.accept(now);
            }
        }

        @Override
        public void cancel() {
            cancelled = true;
            if (followers.remove(this) && !rank.isEmpty()) {
                publishBestRank(election, followers.stream());
                if (told != null && told.leading()) {
                    listener.accept(told.resigned());
                }
            }
        }
    }
}
