package dev.orrery.coordination.locks;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.coordination.locks.wire.LockReply;
import dev.orrery.coordination.locks.wire.LockRequest;
import dev.orrery.coordination.locks.wire.Topics;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.RpcCall;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.transport.Priority;
import dev.orrery.protocol.trust.Signer;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Gets operations to the voters' leader: it finds the voters, follows their hints, and sends again until answered. */
final class RaftClient {
    private static final int MAX_SEARCH_BACK_OFF = 16;

    private static final int MAX_CALLS = 20_000;

    private final Services services;
    private final Scheduler scheduler;
    private final Membership membership;
    private final Broadcast broadcast;
    private final Signer signer;
    final Voters voters;

    private final Rpc rpc;
    private final Consumer<LockOutcome.Turn> turns;
    private final Set<Call> calls = new LinkedHashSet<>();
    private final GrantedLeases leases = new GrantedLeases();
    private final LongSupplier suspendedMillis;
    private int searchBackOff = 1;
    private long backOffUntilMillis = Time.LONG_AGO;
    private long nextSearchMillis = Time.LONG_AGO;
    private long reportedAtMillis = Time.LONG_AGO;

    /** The position in the log that a leader last told of. */
    private long seen;

    /** Takes the leader's outcome, or a refusal that says why none came, and the time from which to count a lease. */
    interface Listener {
        void answered(LockOutcome outcome, long sentAtMillis);
    }

    RaftClient(Services services, List<String> names, LongSupplier suspendedMillis, Consumer<LockOutcome.Turn> turns) {
        this.services = services;
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.broadcast = services.broadcast();
        this.signer = services.signer();
        this.suspendedMillis = suspendedMillis;
        this.voters = new Voters(names, scheduler.time(), services::timing, signer.certified());
        this.rpc = services.rpc();
        this.turns = turns;
        services.messenger().handle(Topics.NEWS, (sender, in) -> {
            LockOutcome news = LockOutcome.read(in);
            scheduler.soon(() -> receiveNews(sender, news));
        });
        broadcast.respond(Topics.LEASES, (sender, in) -> reportLeases(in.varint()));
    }

    /** The node's time, plus all that the machine has spent suspended. Any thread may ask. */
    long leaseMillis(long nodeMillis) {
        return nodeMillis + suspendedMillis.getAsLong();
    }

    /** By the round trip to the farthest voter. */
    ServiceTiming timing() {
        return services.timing(voters.names());
    }

    /** How long to wait for a leader's answer. Until the voters have been heard from, the peers show how wide the network is. */
    long patienceMillis() {
        return Math.max(
                timing().quorumMillis(),
                voters.leader().isEmpty() ? services.timing().quorumMillis() : 0);
    }

    long leaseNow() {
        return leaseMillis(scheduler.now());
    }

    /** Runs the action at a time by the clock for leases, or later if the machine is suspended meanwhile. */
    Timer atLeaseTime(long millis, Runnable action) {
        return scheduler.after(millis - leaseNow(), action);
    }

    /** Call it during a turn, when the time is current. The listener is called once, unless the call is dropped. */
    Call call(LockOperation operation, long patienceMillis, Listener listener) {
        Call call = new Call(operation, patienceMillis, listener);
        if (operation instanceof LockOperation.Release release) {
            leases.released(release.id());
        }
        if (calls.size() >= MAX_CALLS) {
            call.failSoon("this agent has its limit of " + MAX_CALLS + " requests for locks open");
        } else if (signer.certified() && voters.names().isEmpty()) {
            call.failSoon("in a cluster with an authority an agent believes only the voters that it was told of:"
                    + " start it with their names in --voters");
        } else {
            calls.add(call);
            call.start();
        }
        return call;
    }

    String whyNoLock() {
        return membership.problem().filter(problem -> voters.answering() == 0).orElseGet(voters::whyNoLock);
    }

    private void receiveNews(String sender, LockOutcome news) {
        if (!voters.believes(sender)) {
            return;
        }
        if (news instanceof LockOutcome.Turn turn) {
            turns.accept(turn);
        } else if (news instanceof LockOutcome.Status report) {
            voters.heard(sender, report);
            List.copyOf(calls).forEach(Call::redirect);
        }
    }

    /** Answers to earlier requests are ignored from now on, since one could be a lease that the report lacks. */
    private byte @Nullable [] reportLeases(long fenceFloor) {
        reportedAtMillis = leaseNow();
        long millis = leases.remainingMillis(leaseNow());
        return millis == 0 && seen < fenceFloor
                ? null
                : new ByteWriter().varint(millis).varint(seen).toByteArray();
    }

    /** Asks the whole cluster, so it is done only when no known voter can name a leader. */
    private void search() {
        // Voters that answer most likely just lack a majority, and every waiting host is searching too.
        boolean backingOff = voters.answering() > 0 && scheduler.now() < backOffUntilMillis;
        if (backingOff || scheduler.now() < nextSearchMillis || !membership.joined()) {
            return;
        }
        long gapMillis = services.timing().failoverMillis();
        searchBackOff = Math.min(2 * searchBackOff, MAX_SEARCH_BACK_OFF);
        nextSearchMillis = scheduler.now() + gapMillis;
        backOffUntilMillis = scheduler.now() + searchBackOff * gapMillis;
        broadcast.ask(
                Audience.EVERYONE,
                Topics.SEARCH,
                new byte[0],
                Priority.CONTROL,
                Broadcast.TIMEOUT_MILLIS,
                this::searched);
    }

    private void searched(Responses found) {
        if (!voters.names().isEmpty()) {
            return;
        }
        nextSearchMillis = scheduler.now() + services.timing().replyMillis();
        boolean whole = found.error() == null && found.missing().isEmpty() && found.failed() == 0;
        if (whole && found.replies().isEmpty()) {
            nextSearchMillis = scheduler.now();
            for (Call call : List.copyOf(calls)) {
                call.fail("this cluster has no voters, and a lock needs a majority of them: start three agents with"
                        + " their names in --voters, such as --voters /a,/b,/c");
            }
        }
    }

    /** An operation that is under way. */
    final class Call {

        private final long startedAtMillis = scheduler.now();
        private final long firstSentAtMillis = leaseNow();
        private final long stamp = seen;
        private final LockOperation operation;
        private final long patienceMillis;
        private final Listener listener;
        /** The voters that have been sent this since the last retry. */
        private final Set<String> asked = new HashSet<>(4);

        private final RpcCall request;

        private Call(LockOperation operation, long patienceMillis, Listener listener) {
            this.operation = operation;
            this.patienceMillis = patienceMillis;
            this.listener = listener;
            this.request = rpc.call(Topics.REQUEST, () -> new LockRequest(leaseNow(), stamp, operation).encode());
        }

        void drop() {
            calls.remove(this);
            request.cancel();
        }

        private void start() {
            request.onEachReply((voter, in) -> {
                        LockReply reply = LockReply.read(in);
                        scheduler.soon(() -> receive(voter, reply));
                    })
                    .deadline(patienceMillis, () -> fail(whyNoLock()))
                    .attempt(ServiceTiming::pollMillis, this::attempt);
        }

        private void receive(String voter, LockReply reply) {
            if (!calls.contains(this) || !voters.believes(voter)) {
                return;
            }
            if (reply.outcome() instanceof LockOutcome.Status report) {
                voters.heard(voter, report);
                redirect();
            } else if (reply.sentAtMillis() > reportedAtMillis) {
                voters.ledBy(voter);
                searchBackOff = 1;
                backOffUntilMillis = Time.LONG_AGO;
                seen = reply.position() == 0 ? seen : reply.position();
                answered(reply);
            }
        }

        private void answered(LockReply reply) {
            // Any sending of a take may have made the claim, and the others do not renew it.
            long fromMillis = operation instanceof LockOperation.Take ? firstSentAtMillis : reply.sentAtMillis();
            if (reply.outcome() instanceof LockOutcome.Place place && operation instanceof LockOperation.Take take) {
                leases.granted(take.id(), fromMillis + place.ttlMillis());
            } else if (reply.outcome() instanceof LockOutcome.Place place
                    && operation instanceof LockOperation.Renew renew) {
                leases.granted(renew.id(), fromMillis + place.ttlMillis());
            }
            finish(reply.outcome(), fromMillis);
        }

        private void send(List<String> targets) {
            asked.clear();
            (operation instanceof LockOperation.Probe ? voters.names() : targets).forEach(this::sendTo);
            boolean lost = scheduler.now() - startedAtMillis >= timing().replyMillis() && !voters.anyKnowsALeader();
            if (voters.names().isEmpty() || lost) {
                search();
            }
        }

        private void sendTo(String voter) {
            if (asked.add(voter)) {
                request.sendTo(voter);
            }
        }

        private void attempt() {
            long waited = scheduler.now() - startedAtMillis;
            if (waited == 0) {
                send(voters.leader().isEmpty() ? voters.names() : List.of(voters.leader()));
            } else if (operation instanceof LockOperation.Probe
                    && waited >= timing().replyMillis()
                    && voters.answering() > 0) {
                finish(new LockOutcome.Done(), scheduler.now());
            } else {
                send(voters.candidates());
            }
        }

        private void redirect() {
            if (!(operation instanceof LockOperation.Probe)) {
                if (!voters.leader().isEmpty()) {
                    sendTo(voters.leader());
                }
            } else if (voters.answering() == voters.names().size()) {
                finish(new LockOutcome.Done(), scheduler.now());
            } else {
                voters.names().forEach(this::sendTo);
            }
        }

        private void failSoon(String reason) {
            request.deadline(0, () -> fail(reason));
        }

        private void fail(String reason) {
            finish(new LockOutcome.Refused(UNAVAILABLE, reason), scheduler.now());
        }

        private void finish(LockOutcome outcome, long sentAtMillis) {
            drop();
            listener.answered(outcome, sentAtMillis);
        }
    }
}
