package dev.orrery.coordination.locks.voter;

import dev.orrery.api.VoterStatus;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Messenger;
import dev.orrery.protocol.services.Platform;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Asks other voters for their {@link Presence}, answers them, and remembers recent answers. */
final class PeerDiscovery {
    private static final String TOPIC = "locks.roll";
    private static final long MEMORY_MILLIS = 3_000;
    private static final long VOUCH_MILLIS = 60_000;
    private static final long INQUIRY_MILLIS = 250;
    private static final int MAX_REMEMBERED = 64;

    private final Platform platform;
    private final Messenger posts;
    private final Supplier<Journal> journal;
    private final BooleanSupplier seated;
    private final Supplier<List<String>> named;
    private final Supplier<VoterStatus.Role> role;
    private final ExpiringMap<String, Presence> answers;
    private final ExpiringMap<String, Boolean> vouchedFor;
    private long inquiredAtMillis = Time.LONG_AGO;

    PeerDiscovery(
            Platform platform,
            Supplier<Journal> journal,
            BooleanSupplier seated,
            Supplier<List<String>> named,
            Supplier<VoterStatus.Role> role,
            Consumer<Presence> listener) {
        this.platform = platform;
        this.posts = platform.posts();
        this.journal = journal;
        this.seated = seated;
        this.named = named;
        this.role = role;
        this.answers = new ExpiringMap<>(platform.time(), MEMORY_MILLIS, MAX_REMEMBERED);
        this.vouchedFor = new ExpiringMap<>(platform.time(), VOUCH_MILLIS, MAX_REMEMBERED);
        posts.handle(TOPIC, (sender, in) -> {
            Presence presence = Presence.read(in);
            if (!presence.seat().name().equals(sender)) {
                throw new MalformedException(sender + " spoke for another voter");
            }
            platform.soon(() -> {
                if (presence.answers() == journal.get().seat().id()) {
                    answers.put(sender, presence);
                }
                if (believes(sender)) {
                    presence.named().forEach(voter -> vouchedFor.put(voter, true));
                    listener.accept(presence);
                }
                if (presence.answers() == 0) {
                    byte[] answer = presence(presence.seat().id(), presence.occasion());
                    journal.get().whenDurable(() -> posts.send(sender, TOPIC, answer));
                }
            });
        });
    }

    void call(String voter) {
        call(voter, 0);
    }

    void call(String voter, long occasion) {
        byte[] question = presence(0, occasion);
        journal.get().whenDurable(() -> posts.request(voter, TOPIC, question));
    }

    /**
     * Where names are proven, a host is a voter only if the operator, the log or another voter says so. One that is not
     * known may have been admitted while this voter was away, so the others are asked.
     */
    boolean believes(String host) {
        if (!platform.certified() || named.get().contains(host) || vouchedFor.get(host) != null) {
            return true;
        }
        if (platform.time().since(inquiredAtMillis) >= INQUIRY_MILLIS) {
            inquiredAtMillis = platform.now();
            named.get().forEach(this::call);
        }
        return false;
    }

    /** Null unless it has answered this seat lately. */
    @Nullable
    Presence answer(String voter) {
        Presence answer = answers.get(voter);
        return answer != null && answer.answers() == journal.get().seat().id() ? answer : null;
    }

    private byte[] presence(long answering, long occasion) {
        return new Presence(
                        journal.get().seat(),
                        journal.get().runs().latest().run(),
                        answering,
                        occasion,
                        role.get(),
                        named.get(),
                        seated.getAsBoolean(),
                        journal.get().bootstrap())
                .encode();
    }
}
