package dev.orrery.coordination.locks.voter;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.transport.Priority;
import io.microraft.RaftEndpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a voter with no log gets the {@link BootstrapConfig} of its group.
 *
 * <p>Only the voter whose name sorts first makes one, and only when every other has told it that it has no log either. A
 * member id adopts one config in its life, so two groups can never both have a majority. A voter that finds a config
 * made without its id has lost its log, or is a newcomer, and abstains until a leader writes to it.
 *
 * <p>Voters that have all lost their logs cannot tell that from a first start, but the hosts that they granted locks to
 * can. So the first voter asks every host, waits until their leases have run out, and starts the fences above theirs.
 */
final class Bootstrap {
    private static final int FENCES_PER_MILLI = 1_000;

    /** Leaves room below 2^53, whatever a host reports. */
    private static final long MAX_FLOOR = 1L << 52;

    private final Services services;
    private final Scheduler scheduler;
    private final PeerDiscovery discovery;
    private final Voter.Settings settings;
    private final MemberId member;
    private final Consumer<BootstrapConfig> adopt;
    private List<String> unlisted = List.of();
    private long nextSearchMillis = Time.LONG_AGO;
    private long leasedUntilMillis = Time.LONG_AGO;
    private long fenceFloor;
    private String leaseHolder = "";
    private @Nullable BootstrapConfig found;
    private boolean over;

    Bootstrap(
            Services services,
            PeerDiscovery discovery,
            Voter.Settings settings,
            MemberId member,
            Consumer<BootstrapConfig> adopt) {
        this.services = services;
        this.scheduler = services.scheduler();
        this.discovery = discovery;
        this.settings = settings;
        this.member = member;
        this.adopt = adopt;
    }

    void start() {
        poll(scheduler.now());
    }

    void heard(VoterInfo info) {
        BootstrapConfig bootstrap = info.bootstrap();
        if (bootstrap == null) {
            tryToFound();
        } else if (bootstrap.founders().contains(member)) {
            finish(bootstrap);
        } else if (info.role().votes() || found == null) {
            found = bootstrap;
        }
    }

    /** A member of a group has written to this very member id, so the group has admitted it. */
    void admittedTo(long group) {
        if (found != null && found.group() == group) {
            finish(found);
        }
    }

    VoterStatus.Role role() {
        return found == null ? VoterStatus.Role.STARTING : VoterStatus.Role.ABSTAINING;
    }

    String problem() {
        if (found != null) {
            return MemberId.names(found.founders()).contains(member.name())
                    ? member.name() + " has lost its log, and abstains until `orrery voters replace " + member.name()
                            + "`"
                    : member.name() + " has no log, and abstains until `orrery voters replace OLD " + member.name()
                            + "`";
        }
        List<String> absent =
                others().filter(name -> discovery.answer(name) == null).toList();
        if (!absent.isEmpty()) {
            return "the voters must all meet once before the first lock, and " + String.join(", ", absent)
                    + " has not answered as a voter";
        }
        if (scheduler.now() < leasedUntilMillis) {
            return "the voters have lost their logs, and wait " + ((leasedUntilMillis - scheduler.now()) / 1_000 + 1)
                    + " s more for a lease of " + leaseHolder + " to run out";
        }
        List<String> dissenters = Stream.concat(others().filter(name -> !agrees(name)), unlisted.stream())
                .toList();
        return dissenters.isEmpty()
                ? "the voters are meeting for the first time"
                : String.join(", ", dissenters) + " and " + member.name() + " were started with different --voters";
    }

    private void poll(long beganAtMillis) {
        if (!over) {
            others().forEach(discovery::ask);
            tryToFound();
            ServiceTiming timing = services.timing(settings.voters());
            boolean eager = scheduler.time().since(beganAtMillis) < timing.gossipMillis();
            scheduler.after(eager ? timing.pollMillis() : timing.repeatMillis(), () -> poll(beganAtMillis));
        }
    }

    /** It first looks through the cluster for voters that it was not told of, whose locks would be a second set. */
    private void tryToFound() {
        if (!mayFound() || !services.membership().joined() || scheduler.now() < nextSearchMillis) {
            return;
        }
        nextSearchMillis = scheduler.now() + services.timing().replyMillis();
        services.broadcast()
                .ask(
                        Audience.EVERYONE,
                        Topics.SEARCH,
                        new byte[0],
                        Priority.CONTROL,
                        Broadcast.TIMEOUT_MILLIS,
                        this::heardOfVoters);
    }

    private void heardOfVoters(Responses voters) {
        unlisted = voters.replies().keySet().stream()
                .filter(name -> !settings.voters().contains(name))
                .toList();
        if (unlisted.isEmpty() && voters.error() == null && voters.missing().isEmpty() && mayFound()) {
            fenceFloor = Math.max(fenceFloor, settings.wallMillis().getAsLong() * FENCES_PER_MILLI);
            byte[] proposal = new ByteWriter().varint(fenceFloor).toByteArray();
            services.broadcast()
                    .ask(
                            Audience.EVERYONE,
                            Topics.LEASES,
                            proposal,
                            Priority.CONTROL,
                            Broadcast.TIMEOUT_MILLIS,
                            this::heardOfLeases);
        }
    }

    private void heardOfLeases(Responses hosts) {
        hosts.replies().forEach(this::heardOfLease);
        if (hosts.error() == null && hosts.missing().isEmpty() && scheduler.now() >= leasedUntilMillis && mayFound()) {
            List<RaftEndpoint> founders = new ArrayList<>(List.of(member));
            others().forEach(name ->
                    founders.add(requireNonNull(discovery.answer(name)).member()));
            finish(new BootstrapConfig(member.id(), fenceFloor, founders));
            others().forEach(discovery::ask);
        }
    }

    private void heardOfLease(String host, byte[] reply) {
        try {
            ByteReader in = new ByteReader(reply);
            long until = scheduler.now() + in.upTo(2 * (int) LockClaim.MAX_TTL_MILLIS);
            long position = in.varint();
            if (until > leasedUntilMillis) {
                leasedUntilMillis = until;
                leaseHolder = host;
            }
            if (position >= fenceFloor && position < MAX_FLOOR) {
                fenceFloor = position + 1;
            }
        } catch (MalformedException e) {
            // No agent writes such a reply, so there is no lease behind it.
        }
    }

    private boolean mayFound() {
        return !over && settings.voters().get(0).equals(member.name()) && others().allMatch(this::agrees);
    }

    private boolean agrees(String name) {
        VoterInfo answer = discovery.answer(name);
        return answer != null && answer.bootstrap() == null && answer.voters().equals(settings.voters());
    }

    private Stream<String> others() {
        return settings.voters().stream().filter(name -> !name.equals(member.name()));
    }

    private void finish(BootstrapConfig bootstrap) {
        if (!over) {
            over = true;
            adopt.accept(bootstrap);
        }
    }
}
