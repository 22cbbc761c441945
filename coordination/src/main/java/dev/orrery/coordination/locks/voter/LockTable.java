package dev.orrery.coordination.locks.voter;

import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.coordination.locks.HeldLock;
import dev.orrery.coordination.locks.wire.Operation;
import dev.orrery.coordination.locks.wire.Outcome;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import io.microraft.statemachine.StateMachine;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The state that Raft replicates: for each lock a queue of claims, whose first holds it.
 *
 * <p>A claim's fence comes from the index at which it entered the log, and claims hold in the order that they entered, so
 * fences rise with no counter to keep. Time is not replicated. Each voter times a claim from when it applied the latest
 * renewal, or the snapshot with it, which cannot be before the holder sent it; and an expiry names the renewal that it
 * timed, so one that crosses a later renewal does nothing.
 */
final class LockTable implements StateMachine {
    private static final int MAX_CLAIMS = 10_000;
    private static final int PAGE_LOCKS = 256;
    private static final int CHUNK_BYTES = 64 << 10;
    private static final long EXPIRY_RETRY_MILLIS = 500;

    private static final class Entry {
        final Operation.Take take;
        final long fence;
        long renewedIndex;
        long dueAtMillis;

        Entry(Operation.Take take, long fence) {
            this.take = take;
            this.fence = fence;
        }
    }

    private final long fenceFloor;
    private final Time time;
    private final NavigableMap<String, Map<Long, Entry>> locks = new TreeMap<>();
    private final NavigableSet<Entry> byDue = new TreeSet<>(
            Comparator.<Entry>comparingLong(entry -> entry.dueAtMillis).thenComparingLong(entry -> entry.fence));
    private final Set<String> handedOver = new LinkedHashSet<>();

    LockTable(long fenceFloor, Time time) {
        this.fenceFloor = fenceFloor;
        this.time = time;
    }

    @Override
    public Object runOperation(long index, Object operation) {
        if (operation instanceof Operation.Take take) {
            return take(take, index);
        }
        if (operation instanceof Operation.Renew renew) {
            Entry entry = find(renew.lock(), renew.id());
            if (entry == null || entry.fence != renew.fence()) {
                return new Outcome.Gone();
            }
            return entry.take.yieldsTo(renew.by()) ? renew(entry, index) : notTheirs(renew.lock());
        }
        if (operation instanceof Operation.Show show) {
            return page(show.after());
        }
        if (operation instanceof Operation.Release release) {
            if (!permits(release)) {
                return notTheirs(release.lock());
            }
            remove(find(release.lock(), release.id()));
        } else if (operation instanceof Operation.Expire expire) {
            Entry entry = find(expire.lock(), expire.id());
            remove(entry != null && entry.renewedIndex == expire.renewedIndex() ? entry : null);
        }
        return new Outcome.Done();
    }

    boolean permits(Operation.Release release) {
        Entry entry = find(release.lock(), release.id());
        return entry == null || entry.take.yieldsTo(release.by());
    }

    /** Proposes the end of each claim whose time is up, and returns when the next one's will be. */
    long expire(Consumer<Operation> propose) {
        while (!byDue.isEmpty() && byDue.first().dueAtMillis <= time.now()) {
            Entry entry = byDue.first();
            dueIn(entry, EXPIRY_RETRY_MILLIS);
            propose.accept(new Operation.Expire(entry.take.lock(), entry.take.id(), entry.renewedIndex));
        }
        return byDue.isEmpty() ? Time.NEVER : byDue.first().dueAtMillis;
    }

    /** Gives the host and the news for each lock that has passed to a waiting claim since the last call. */
    void takeTurns(BiConsumer<String, Outcome> tell) {
        for (String lock : handedOver) {
            Map<Long, Entry> queue = locks.get(lock);
            if (queue != null) {
                Entry holder = first(queue);
                tell.accept(holder.take.host(), new Outcome.Turn(holder.take.id(), holder.fence));
            }
        }
        handedOver.clear();
    }

    @Override
    public void takeSnapshot(long index, Consumer<Object> chunks) {
        ByteWriter out = new ByteWriter();
        for (Map<Long, Entry> queue : locks.values()) {
            for (Entry entry : queue.values()) {
                if (out.size() >= CHUNK_BYTES) {
                    chunks.accept(out.toByteArray());
                    out = new ByteWriter();
                }
                entry.take.write(out);
                out.varint(entry.fence).varint(entry.renewedIndex);
            }
        }
        chunks.accept(out.toByteArray());
    }

    @Override
    public void installSnapshot(long index, List<Object> chunks) {
        locks.clear();
        byDue.clear();
        for (Object chunk : chunks) {
            ByteReader in = new ByteReader((byte[]) chunk);
            while (in.remaining() > 0) {
                renew(add((Operation.Take) Operation.read(in), in.varint()), in.varint());
            }
        }
    }

    @Override
    public Object getNewTermOperation() {
        return new Operation.Probe();
    }

    private Outcome take(Operation.Take take, long index) {
        Entry entry = find(take.lock(), take.id());
        if (entry != null) {
            return entry.take.yieldsTo(take.host()) ? renew(entry, index) : notTheirs(take.lock());
        }
        Map<Long, Entry> queue = locks.get(take.lock());
        if (queue != null && !take.queue()) {
            return Outcome.Refused.held(take.lock(), first(queue).take.host());
        }
        if (byDue.size() >= MAX_CLAIMS) {
            return new Outcome.Refused(
                    UNAVAILABLE, "the voters have their limit of " + MAX_CLAIMS + " holders and waiters");
        }
        return renew(add(take, fenceFloor + index), index);
    }

    private static Outcome notTheirs(String lock) {
        return new Outcome.Refused(
                OrreryException.Kind.FORBIDDEN,
                "another host took this lease on " + lock
                        + ", and in a cluster with an authority only that host's agent may renew or release it");
    }

    private Entry add(Operation.Take take, long fence) {
        Entry entry = new Entry(take, fence);
        locks.computeIfAbsent(take.lock(), unused -> new LinkedHashMap<>(2)).put(take.id(), entry);
        return entry;
    }

    private Outcome renew(Entry entry, long index) {
        entry.renewedIndex = index;
        dueIn(entry, entry.take.ttlMillis());
        Entry holder = first(requireNonNull(locks.get(entry.take.lock())));
        return new Outcome.Place(entry.fence, entry.take.ttlMillis(), holder.equals(entry), holder.take.host());
    }

    private void remove(@Nullable Entry entry) {
        if (entry == null) {
            return;
        }
        String lock = entry.take.lock();
        Map<Long, Entry> queue = requireNonNull(locks.get(lock));
        boolean held = first(queue).equals(entry);
        queue.remove(entry.take.id());
        byDue.remove(entry);
        if (queue.isEmpty()) {
            locks.remove(lock);
        } else if (held) {
            handedOver.add(lock);
        }
    }

    private Outcome page(String after) {
        List<HeldLock> page = locks.tailMap(after, false).values().stream()
                .limit(PAGE_LOCKS)
                .map(queue -> {
                    Entry holder = first(queue);
                    return new HeldLock(holder.take.lock(), holder.take.host(), holder.fence, queue.size() - 1L);
                })
                .toList();
        return new Outcome.Page(page, page.size() == PAGE_LOCKS);
    }

    private void dueIn(Entry entry, long millis) {
        byDue.remove(entry);
        entry.dueAtMillis = time.now() + millis;
        byDue.add(entry);
    }

    private @Nullable Entry find(String lock, long id) {
        return locks.getOrDefault(lock, Map.of()).get(id);
    }

    private static Entry first(Map<Long, Entry> queue) {
        return queue.values().iterator().next();
    }
}
