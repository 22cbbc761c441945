package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.ServiceTiming;
import dev.orrery.protocol.services.Services;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Exchanges {@link VoterInfo} with other voters, and remembers their recent answers. It serves one {@link Journal}, so an
 * answer is never older than that journal's member id.
 */
final class PeerDiscovery {
    static final Rpc.Method EXCHANGE = new Rpc.Method("locks.voter", Rpc.Mode.DATAGRAM);

    private static final int MAX_REMEMBERED = 64;

    private record Answer(VoterInfo info, long requestId, long atMillis) {}

    private final Services services;
    private final Journal journal;
    private final Supplier<VoterInfo> self;
    private final Consumer<VoterInfo> listener;
    private final ExpiringMap<String, Answer> answers;
    private final ExpiringMap<String, Boolean> vouchedFor;
    private long inquiredAtMillis = Time.LONG_AGO;

    /** @param listener hears what each believed voter says, in a question or an answer */
    PeerDiscovery(Services services, Journal journal, Supplier<VoterInfo> self, Consumer<VoterInfo> listener) {
        this.services = services;
        this.journal = journal;
        this.self = self;
        this.listener = listener;
        this.answers = ExpiringMap.leastRecentlyUsed(MAX_REMEMBERED);
        this.vouchedFor = new ExpiringMap<>(services.scheduler().time(), ServiceTiming.MEMORY_MILLIS, MAX_REMEMBERED);
    }

    void serve(Rpc.Caller caller, VoterInfo theirs) {
        heard(theirs);
        VoterInfo own = self.get();
        journal.whenDurable(() -> services.rpc().reply(caller, own::write));
    }

    /** Sends one question. Its callers ask again and again, since an answer is soon out of date. */
    void ask(String voter) {
        ask(voter, 0);
    }

    /** The same, on behalf of a client's request. */
    void ask(String voter, long requestId) {
        byte[] own = self.get().write(new ByteWriter()).toByteArray();
        journal.whenDurable(() -> services.rpc()
                .call(EXCHANGE, () -> own)
                .onReply((sender, in) -> {
                    VoterInfo theirs = VoterInfo.read(sender, in);
                    services.scheduler().soon(() -> {
                        answers.put(
                                sender,
                                new Answer(
                                        theirs, requestId, services.scheduler().now()));
                        heard(theirs);
                    });
                })
                .deadline(services.timing(List.of(voter)).gossipMillis(), () -> {})
                .sendTo(voter));
    }

    /**
     * In a cluster with an authority, a host is a voter only if the operator, the log or another voter says so. One that
     * is not known may have been admitted while this voter was away, so the others are asked.
     */
    boolean believes(String host) {
        if (!services.signer().certified() || self.get().voters().contains(host) || vouchedFor.get(host) != null) {
            return true;
        }
        if (services.scheduler().time().since(inquiredAtMillis)
                >= services.timing(self.get().voters()).pollMillis()) {
            inquiredAtMillis = services.scheduler().now();
            self.get().voters().forEach(this::ask);
        }
        return false;
    }

    /** Null unless it has answered lately. */
    @Nullable
    VoterInfo answer(String voter) {
        Answer answer = recentAnswer(voter);
        return answer == null ? null : answer.info;
    }

    /** Null unless its latest answer was to a question that was asked on behalf of that request. */
    @Nullable
    VoterInfo answer(String voter, long requestId) {
        Answer answer = recentAnswer(voter);
        return answer == null || answer.requestId != requestId ? null : answer.info;
    }

    private @Nullable Answer recentAnswer(String voter) {
        Answer answer = answers.get(voter);
        long memoryMillis = services.timing(List.of(voter)).spreadMillis() + 2 * journal.syncMillis();
        return answer != null && services.scheduler().time().since(answer.atMillis) < memoryMillis ? answer : null;
    }

    private void heard(VoterInfo theirs) {
        if (believes(theirs.member().name())) {
            theirs.voters().forEach(voter -> vouchedFor.put(voter, true));
            listener.accept(theirs);
        }
    }
}
