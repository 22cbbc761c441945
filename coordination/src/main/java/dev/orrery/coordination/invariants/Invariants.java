package dev.orrery.coordination.invariants;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.coordination.support.Notebook;
import dev.orrery.protocol.Audience;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Posts;
import dev.orrery.protocol.Responses;
import dev.orrery.sql.bytes.ByteWriter;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The fleet's invariants. They are in no catalog, and no host runs one until it is read, so defining one lets a host do
 * nothing that a one-off query does not.
 *
 * <p>A change goes to every host. Each request first asks which hosts hold another copy of the {@link Register}, and
 * swaps with one of each kind, so it sees every change that a host within reach has. A holder also swaps with its nearest
 * peer when that changes, so that invariants outlive all the hosts that first had them.
 */
public final class Invariants {
    private static final int MAX_INVARIANTS = 256;
    private static final String COMPARE = "checks.compare";
    private static final String ANNOUNCE = "checks.announce";
    private static final String SWAP = "checks.swap";
    private static final int MAX_SWAPS = 64;
    private static final long SWAP_MILLIS = 3_000;
    private static final long PATIENCE_MILLIS = 15_000;
    private static final long WATCH_MILLIS = 2_000;

    private final Platform platform;
    private final Posts posts;
    private final Notebook notebook;
    private final Register register = new Register();
    private String heir = "";
    private boolean watching;

    public Invariants(Platform platform, Notebook notebook) {
        this.platform = platform;
        this.posts = platform.posts();
        this.notebook = notebook;
        notebook.add(register);
        platform.respond(COMPARE, (sender, in) -> in.fixed64() == register.hash() ? null : hash());
        platform.respond(ANNOUNCE, (sender, in) -> {
            take(List.of(Register.Entry.read(in)), unused -> {});
            return null;
        });
        posts.handle(SWAP, (sender, in) -> {
            long box = in.fixed64();
            long theirHash = in.fixed64();
            take(in.list(Register.Entry::read), error -> {
                Collection<Register.Entry> own = register.hash() == theirHash ? List.of() : register.entries();
                posts.reply(sender, box, out -> out.bool(error == null).list(own, Register.Entry::write));
            });
        });
        platform.observe(this::watchHeir);
    }

    /** By name. */
    public CompletableFuture<List<Invariant>> list() {
        return whenCurrent(done -> done.complete(register.invariants()));
    }

    public CompletableFuture<Invariant> find(String name) {
        String key = Invariant.checkedName(name);
        return whenCurrent(done -> done.complete(require(key)));
    }

    /** Completes once this host and another, if there is one, have stored it. Repeating it is harmless. */
    public CompletableFuture<Void> define(Invariant invariant, boolean replace) {
        return whenCurrent(done -> {
            Optional<Invariant> held = register.find(invariant.name());
            if (held.isPresent() && !held.get().equals(invariant) && !replace) {
                throw new OrreryException(
                        CONFLICT,
                        "the invariant " + invariant.name() + " has other SQL, "
                                + held.get().sql() + "; give --replace to change it");
            }
            if (held.isEmpty() && register.invariants().size() >= MAX_INVARIANTS) {
                throw new OrreryException(
                        CONFLICT,
                        "the fleet has its limit of " + MAX_INVARIANTS
                                + " invariants; `orrery check NAME --remove` makes room");
            }
            if (held.equals(Optional.of(invariant))) {
                take(List.of(), error -> confirm(List.copyOf(register.entries()), error, done));
            } else {
                change(invariant.name(), invariant.sql(), done);
            }
        });
    }

    public CompletableFuture<Void> remove(String name) {
        String key = Invariant.checkedName(name);
        return whenCurrent(done -> change(require(key).name(), "", done));
    }

    private Invariant require(String name) {
        return register.find(name)
                .orElseThrow(() -> new OrreryException(
                        NOT_FOUND,
                        "no host within reach has an invariant named " + name + "; `orrery check` lists them"));
    }

    private <T> CompletableFuture<T> whenCurrent(Consumer<CompletableFuture<T>> action) {
        CompletableFuture<T> done = new CompletableFuture<>();
        platform.soon(() -> platform.ask(
                Audience.EVERYONE,
                COMPARE,
                hash(),
                responses -> swapWithEachKind(responses, () -> {
                    OrreryException error = responses.error();
                    try {
                        if (error != null) {
                            throw error;
                        }
                        action.accept(done);
                    } catch (OrreryException refusal) {
                        done.completeExceptionally(refusal);
                    }
                })));
        return done;
    }

    private void swapWithEachKind(Responses differing, Runnable done) {
        Map<ByteBuffer, String> kinds = new LinkedHashMap<>();
        differing.replies().forEach((host, hash) -> kinds.putIfAbsent(ByteBuffer.wrap(hash), host));
        Set<String> awaited = kinds.values().stream().limit(MAX_SWAPS).collect(Collectors.toCollection(TreeSet::new));
        if (awaited.isEmpty()) {
            done.run();
        }
        for (String host : List.copyOf(awaited)) {
            swap(host, register.entries(), unused -> {
                if (awaited.remove(host) && awaited.isEmpty()) {
                    done.run();
                }
            });
        }
    }

    private void change(String name, String sql, CompletableFuture<Void> done) {
        Register.Entry entry = register.draft(name, sql);
        ByteWriter out = new ByteWriter();
        entry.write(out);
        take(
                List.of(entry),
                error -> platform.ask(
                        Audience.EVERYONE,
                        ANNOUNCE,
                        out.toByteArray(),
                        unused -> confirm(List.of(entry), error, done)));
    }

    private void confirm(List<Register.Entry> changes, @Nullable String error, CompletableFuture<Void> done) {
        if (error == null) {
            handOn(changes, 0, platform.now() + PATIENCE_MILLIS, done);
        } else {
            done.completeExceptionally(new OrreryException(
                    UNAVAILABLE, "this host cannot store the change, which may yet hold: " + error));
        }
    }

    private void handOn(List<Register.Entry> changes, int attempt, long deadline, CompletableFuture<Void> done) {
        List<String> peers = platform.peers();
        if (peers.isEmpty()) {
            done.complete(null);
        } else if (platform.now() >= deadline) {
            done.completeExceptionally(new OrreryException(
                    UNAVAILABLE, "no second host confirmed that it stored the change, which may yet hold"));
        } else {
            swap(peers.get(attempt % peers.size()), changes, stored -> {
                if (stored) {
                    done.complete(null);
                } else {
                    platform.after(WATCH_MILLIS / 4, () -> handOn(changes, attempt + 1, deadline, done));
                }
            });
        }
    }

    /** Sends entries, and takes all the other host's if its copy then differs. Calls back once, with whether it stored them. */
    private void swap(String host, Collection<Register.Entry> entries, Consumer<Boolean> done) {
        CompletableFuture<Boolean> stored = new CompletableFuture<>();
        Consumer<Boolean> once = result -> {
            if (stored.complete(result)) {
                done.accept(result);
            }
        };
        long box = posts.open((sender, in) -> {
            if (sender.equals(host)) {
                boolean kept = in.bool();
                take(in.list(Register.Entry::read), unused -> {});
                once.accept(kept);
            }
        });
        ByteWriter out = new ByteWriter().fixed64(box).fixed64(register.hash());
        posts.deliver(host, SWAP, out.list(entries, Register.Entry::write).toByteArray());
        platform.after(SWAP_MILLIS, () -> {
            posts.close(box);
            once.accept(false);
        });
    }

    private void take(List<Register.Entry> entries, Consumer<@Nullable String> stored) {
        register.merge(entries);
        notebook.store(stored);
        watchHeir();
    }

    /** The fleet may change many times a second, so it looks a while after a change. */
    private void watchHeir() {
        if (watching || register.entries().isEmpty()) {
            return;
        }
        watching = true;
        platform.after(WATCH_MILLIS, () -> {
            String nearest = platform.peers().stream().findFirst().orElse(heir);
            if (nearest.equals(heir)) {
                watching = false;
                return;
            }
            swap(nearest, register.entries(), stored -> {
                heir = stored ? nearest : heir;
                watching = false;
                watchHeir();
            });
        });
    }

    private byte[] hash() {
        return new ByteWriter().fixed64(register.hash()).toByteArray();
    }
}
