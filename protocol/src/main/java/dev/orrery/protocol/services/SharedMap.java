package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Item;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.services.map.ReplicatedMap;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A feature's access to an {@linkplain MapName#isOpen open} map of the catalog, which every host stores and any member
 * may change. It belongs to the node's thread. Except for {@link #restore}, call its methods from the action given to
 * {@link #whenCurrent}.
 */
public final class SharedMap {
    private static final int MAX_SOURCES = 64;

    private final MapName name;
    private final NodeContext context;
    private final Broadcast broadcast;
    private final CatalogReplica replica;
    private final CatalogWriter writer;
    private final CatalogStore store;
    private final RequestQueue requests;
    private final String compareTopic;
    private final String fetchTopic;

    public SharedMap(
            MapName name,
            Services services,
            CatalogReplica replica,
            CatalogWriter writer,
            CatalogStore store,
            RequestQueue requests) {
        if (!name.isOpen()) {
            throw new IllegalArgumentException(name + " is not an open map");
        }
        this.name = name;
        this.context = services.context();
        this.broadcast = services.broadcast();
        this.replica = replica;
        this.writer = writer;
        this.store = store;
        this.requests = requests;

        this.compareTopic = "map.compare." + name.name();
        this.fetchTopic = "map.fetch." + name.name();
        broadcast.respond(compareTopic, (sender, in) -> in.fixed64() == map().hash() ? null : hash());
        broadcast.respond(fetchTopic, (sender, in) -> lacking(new HashSet<>(in.list(ByteReader::fixed64))));
    }

    /**
     * Takes in every change that a host within reach has, and then runs the action, which completes the future or throws.
     * Changes spread unasked too, but a caller may be quicker than they are.
     */
    public <T> CompletableFuture<T> whenCurrent(Consumer<CompletableFuture<T>> action) {
        return requests.open(done -> broadcast.ask(Audience.EVERYONE, compareTopic, hash(), differing -> {
            OrreryException error = differing.error();
            if (error != null) {
                done.completeExceptionally(error);
                return;
            }
            fetchEachVersion(differing, () -> {
                try {
                    action.accept(done);
                } catch (OrreryException refusal) {
                    done.completeExceptionally(refusal);
                }
            });
        }));
    }

    public Optional<Item> get(String key) {
        return Optional.ofNullable(map().get(key)).map(Item.class::cast);
    }

    /** By name. */
    public List<Item> items() {
        return map().values().stream().map(Item.class::cast).toList();
    }

    /**
     * Completes as {@code Node.install} does. Repeating it is harmless.
     *
     * @param subject names the change in an error
     */
    public void put(String key, byte[] value, String subject, CompletableFuture<Void> done) {
        Entry entry = get(key).filter(held -> Arrays.equals(held.value(), value))
                .map(Entry.class::cast)
                .orElseGet(() -> Item.of(name, key, value, writer.nextVersion(name, key)));
        writer.commit(entry, subject, done);
    }

    /** Whether the key has a value, or had one whose removal its caller was told to repeat. */
    public boolean isRemovable(String key) {
        return writer.isRemovable(name, key);
    }

    public void remove(String key, String subject, CompletableFuture<Void> done) {
        writer.remove(name, key, subject, done);
    }

    /**
     * Takes in entries that an earlier format kept elsewhere. It asks for them once the caller's task has ended, and calls
     * back once they are stored: with null, or why not.
     */
    public void restore(Supplier<List<Entry>> entries, Consumer<@Nullable String> stored) {
        context.scheduler.soon(() -> {
            replica.learn(new Catalog.News(entries.get()));
            store.whenStored(stored);
        });
    }

    private void fetchEachVersion(Responses differing, Runnable done) {
        Map<ByteBuffer, String> hostsByHash = new LinkedHashMap<>();
        differing.replies().forEach((host, hash) -> hostsByHash.putIfAbsent(ByteBuffer.wrap(hash), host));
        hostsByHash.remove(ByteBuffer.wrap(hash()));
        List<String> sources = hostsByHash.values().stream().limit(MAX_SOURCES).toList();
        if (sources.isEmpty()) {
            done.run();
            return;
        }
        byte[] digest = new ByteWriter()
                .list(map().writes(), (entry, out) -> out.fixed64(entry.id()))
                .toByteArray();
        Set<String> awaited = new HashSet<>(sources);
        for (String host : sources) {
            broadcast.ask(Audience.host(host), fetchTopic, digest, responses -> {
                responses.replies().forEach(this::learn);
                if (awaited.remove(host) && awaited.isEmpty()) {
                    done.run();
                }
            });
        }
    }

    private void learn(String sender, byte[] reply) {
        try {
            replica.learn(Catalog.News.read(new ByteReader(reply)));
        } catch (MalformedException e) {
            context.log.warn("malformed", "ignored a reply from " + sender + ": " + e.getMessage());
        }
    }

    private byte[] lacking(Set<Long> theirs) {
        ByteWriter out = new ByteWriter();
        new Catalog.News(map().writes().stream()
                        .filter(entry -> !theirs.contains(entry.id()))
                        .toList())
                .write(out);
        return out.toByteArray();
    }

    private ReplicatedMap<Entry> map() {
        return replica.catalog().map(name);
    }

    private byte[] hash() {
        return new ByteWriter().fixed64(map().hash()).toByteArray();
    }
}
