package dev.orrery.coordination.locks.voter;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Responses;
import io.microraft.RaftEndpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a voter with no log comes by a charter.
 *
 * <p>Only the voter whose name sorts first makes one, and only when every other has told it that it has no log either. A
 * seat adopts one charter in its life, so two groups can never both have a majority. A voter that finds a charter made
 * without its seat has lost its log, or is a newcomer, and abstains until a leader writes to it.
 *
 * <p>Voters that have all lost their logs cannot tell that from a first start, but the hosts that they granted locks to
 * can. So the founder asks every host, waits until their leases have run out, and starts the fences above theirs.
 */
final class Founding {
    private static final long CALL_MILLIS = 200;
    private static final long SLOW_CALL_MILLIS = 1_000;
    private static final long EAGER_MILLIS = 10_000;
    private static final long SEARCH_MILLIS = 2_000;
    private static final int FENCES_PER_MILLI = 1_000;

    /** Leaves room below 2^53, whatever a host reports. */
    private static final long MAX_FLOOR = 1L << 52;

    private final Node node;
    private final Platform platform;
    private final PeerDiscovery roll;
    private final Voter.Settings settings;
    private final MemberId seat;
    private final Consumer<BootstrapConfig> adopt;
    private List<String> strangers = List.of();
    private long nextSearchMillis = Time.LONG_AGO;
    private long leasedUntilMillis = Time.LONG_AGO;
    private long fenceFloor;
    private String lessee = "";
    private @Nullable BootstrapConfig found;
    private boolean over;

    Founding(Node node, PeerDiscovery roll, Voter.Settings settings, MemberId seat, Consumer<BootstrapConfig> adopt) {
        this.node = node;
        this.platform = node.platform();
        this.roll = roll;
        this.settings = settings;
        this.seat = seat;
        this.adopt = adopt;
    }

    void start() {
        call(platform.now() + EAGER_MILLIS);
    }

    void heard(Presence presence) {
        BootstrapConfig bootstrap = presence.bootstrap();
        if (bootstrap == null) {
            tryToFound();
        } else if (bootstrap.founders().contains(seat)) {
            finish(bootstrap);
        } else if (presence.role().votes() || found == null) {
            found = bootstrap;
        }
    }

    /** A member of a group has written to this very seat, so the group has admitted it. */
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
            return MemberId.names(found.founders()).contains(seat.name())
                    ? seat.name() + " has lost its log, and abstains until `orrery voters replace " + seat.name() + "`"
                    : seat.name() + " has no log, and abstains until `orrery voters replace OLD " + seat.name() + "`";
        }
        List<String> absent = others().filter(name -> roll.answer(name) == null).toList();
        if (!absent.isEmpty()) {
            return "the voters must all meet once before the first lock, and " + String.join(", ", absent)
                    + " has not answered as a voter";
        }
        if (platform.now() < leasedUntilMillis) {
            return "the voters have lost their logs, and wait " + ((leasedUntilMillis - platform.now()) / 1_000 + 1)
                    + " s more for a lease of " + lessee + " to run out";
        }
        List<String> dissenters = Stream.concat(others().filter(name -> !agrees(name)), strangers.stream())
                .toList();
        return dissenters.isEmpty()
                ? "the voters are meeting for the first time"
                : String.join(", ", dissenters) + " and " + seat.name() + " were started with different --voters";
    }

    private void call(long eagerUntilMillis) {
        if (!over) {
            others().forEach(roll::call);
            tryToFound();
            long pause = platform.now() < eagerUntilMillis ? CALL_MILLIS : SLOW_CALL_MILLIS;
            platform.after(pause, () -> call(eagerUntilMillis));
        }
    }

    /** It first looks through the cluster for voters that it was not told of, whose locks would be a second set. */
    private void tryToFound() {
        if (!mayFound() || !node.joined() || platform.now() < nextSearchMillis) {
            return;
        }
        nextSearchMillis = platform.now() + SEARCH_MILLIS;
        platform.ask(Audience.EVERYONE, Topics.SEARCH, new byte[0], this::found);
    }

    private void found(Responses voters) {
        strangers = voters.replies().keySet().stream()
                .filter(name -> !settings.voters().contains(name))
                .toList();
        if (strangers.isEmpty() && voters.error() == null && voters.missing().isEmpty() && mayFound()) {
            fenceFloor = Math.max(fenceFloor, settings.wallMillis().getAsLong() * FENCES_PER_MILLI);
            byte[] proposal = new ByteWriter().varint(fenceFloor).toByteArray();
            platform.ask(Audience.EVERYONE, Topics.LEASES, proposal, this::heardOfLeases);
        }
    }

    private void heardOfLeases(Responses hosts) {
        hosts.replies().forEach(this::heardOfLease);
        if (hosts.error() == null && hosts.missing().isEmpty() && platform.now() >= leasedUntilMillis && mayFound()) {
            List<RaftEndpoint> founders = new ArrayList<>(List.of(seat));
            others().forEach(name ->
                    founders.add(requireNonNull(roll.answer(name)).seat()));
            finish(new BootstrapConfig(seat.id(), fenceFloor, founders));
            others().forEach(roll::call);
        }
    }

    private void heardOfLease(String host, byte[] reply) {
        try {
            ByteReader in = new ByteReader(reply);
            long until = platform.now() + in.upTo(2 * (int) LockClaim.MAX_TTL_MILLIS);
            long position = in.varint();
            if (until > leasedUntilMillis) {
                leasedUntilMillis = until;
                lessee = host;
            }
            if (position >= fenceFloor && position < MAX_FLOOR) {
                fenceFloor = position + 1;
            }
        } catch (MalformedException e) {
            // No agent writes such a reply, so there is no lease behind it.
        }
    }

    private boolean mayFound() {
        return !over && settings.voters().get(0).equals(seat.name()) && others().allMatch(this::agrees);
    }

    private boolean agrees(String name) {
        Presence answer = roll.answer(name);
        return answer != null && answer.bootstrap() == null && answer.named().equals(settings.voters());
    }

    private Stream<String> others() {
        return settings.voters().stream().filter(name -> !name.equals(seat.name()));
    }

    private void finish(BootstrapConfig bootstrap) {
        if (!over) {
            over = true;
            adopt.accept(bootstrap);
        }
    }
}
