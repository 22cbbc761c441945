package dev.orrery.coordination.locks.voter;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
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
 *
 * <p>A request may come twice, or years late, so each is {@linkplain LockOperation.Stamped stamped} with a position that its
 * sender has seen. A renewal counts only if its sender had seen the one before, and a take only if it is {@linkplain
 * RecentTakes sure to be new}. A position is an index plus the floor of the fences, so a later group has greater ones.
 */
final class LockTable implements StateMachine {
    private static final int MAX_CLAIMS = 10_000;
    private static final int PAGE_LOCKS = 256;
    private static final int CHUNK_BYTES = 64 << 10;

    /** Begins the chunk of a snapshot that has the recent takes. Format 1 has none, and no other chunk begins so. */
    private static final int RECENT_TAKES = 0;

    private static final class Entry {
        final LockOperation.Take take;
        final long fence;
        long renewedIndex;
        long dueAtMillis;

        Entry(LockOperation.Take take, long fence) {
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
    private final RecentTakes takes;
    private long position;

    LockTable(long fenceFloor, int takesKept, Time time) {
        this.fenceFloor = fenceFloor;
        this.time = time;
        this.takes = new RecentTakes(takesKept, fenceFloor);
        this.position = fenceFloor;
    }

    /** The position of the latest operation that was applied. */
    long position() {
        return position;
    }

    /** Whether the take has no claim, and can never make one. That stays true, so it needs no agreement. */
    boolean isSpent(LockOperation.Take take, long seen) {
        return find(take.lock(), take.id()) == null && takes.mayHaveHappened(take.id(), seen);
    }

    /** Requests in a log of format 1 have no stamp, and must have the effect that they had when it was written. */
    @Override
    public Object runOperation(long index, Object operation) {
        position = fenceFloor + index;
        return operation instanceof LockOperation.Stamped stamped
                ? runOnce(stamped.operation(), stamped.seen(), index)
                : run((LockOperation) operation, index);
    }

    private LockOutcome runOnce(LockOperation operation, long seen, long index) {
        if (operation instanceof LockOperation.Take take) {
            Entry entry = find(take.lock(), take.id());
            if (entry != null) {
                return entry.take.yieldsTo(take.host()) ? place(entry) : notTheirs(take.lock());
            }
            if (seen >= position || takes.mayHaveHappened(take.id(), seen)) {
                return new LockOutcome.Stale();
            }
            takes.add(take.id(), position);
        } else if (operation instanceof LockOperation.Renew renew) {
            Entry entry = find(renew.lock(), renew.id());
            if (entry != null && (seen >= position || seen < fenceFloor + entry.renewedIndex)) {
                return new LockOutcome.Stale();
            }
        } else if (operation instanceof LockOperation.Release release && find(release.lock(), release.id()) == null) {
            // It may have overtaken its take.
            takes.add(release.id(), position);
        }
        return run(operation, index);
    }

    private LockOutcome run(LockOperation operation, long index) {
        if (operation instanceof LockOperation.Take take) {
            return take(take, index);
        }
        if (operation instanceof LockOperation.Renew renew) {
            Entry entry = find(renew.lock(), renew.id());
            if (entry == null || entry.fence != renew.fence()) {
                return new LockOutcome.Gone();
            }
            return entry.take.yieldsTo(renew.by()) ? renew(entry, index) : notTheirs(renew.lock());
        }
        if (operation instanceof LockOperation.Show show) {
            return page(show.after());
        }
        if (operation instanceof LockOperation.Release release) {
            return end(find(release.lock(), release.id()), release.by());
        }
        if (operation instanceof LockOperation.Withdraw withdraw) {
            Entry entry = find(withdraw.lock(), withdraw.id());
            return end(entry != null && !place(entry).held() ? entry : null, withdraw.by());
        }
        if (operation instanceof LockOperation.Expire expire) {
            Entry entry = find(expire.lock(), expire.id());
            remove(entry != null && entry.renewedIndex == expire.renewedIndex() ? entry : null);
        }
        return new LockOutcome.Done();
    }

    private LockOutcome end(@Nullable Entry entry, String by) {
        if (entry != null && !entry.take.yieldsTo(by)) {
            return notTheirs(entry.take.lock());
        }
        remove(entry);
        return new LockOutcome.Done();
    }

    /** Proposes the end of each claim whose time is up, and returns when the next one's will be. */
    long expire(long retryMillis, Consumer<LockOperation> propose) {
        while (!byDue.isEmpty() && byDue.first().dueAtMillis <= time.now()) {
            Entry entry = byDue.first();
            dueIn(entry, retryMillis);
            propose.accept(new LockOperation.Expire(entry.take.lock(), entry.take.id(), entry.renewedIndex));
        }
        return byDue.isEmpty() ? Time.NEVER : byDue.first().dueAtMillis;
    }

    /** For each lock that has passed to a waiting claim since the last call, gives the new holder and what to tell it. */
    void takeTurns(BiConsumer<String, LockOutcome> tell) {
        for (String lock : handedOver) {
            Map<Long, Entry> queue = locks.get(lock);
            if (queue != null) {
                Entry holder = first(queue);
                tell.accept(holder.take.host(), new LockOutcome.Turn(holder.take.id(), holder.fence));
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
        ByteWriter recent = new ByteWriter().u8(RECENT_TAKES);
        takes.write(recent);
        chunks.accept(recent.toByteArray());
    }

    @Override
    public void installSnapshot(long index, List<Object> chunks) {
        locks.clear();
        byDue.clear();
        position = fenceFloor + index;
        for (Object chunk : chunks) {
            byte[] bytes = (byte[]) chunk;
            ByteReader in = new ByteReader(bytes);
            if (bytes.length > 0 && bytes[0] == RECENT_TAKES) {
                in.u8();
                takes.read(in);
            }
            while (in.remaining() > 0) {
                renew(add((LockOperation.Take) LockOperation.read(in), in.varint()), in.varint());
            }
        }
    }

    @Override
    public Object getNewTermOperation() {
        return new LockOperation.Probe();
    }

    private LockOutcome take(LockOperation.Take take, long index) {
        Entry entry = find(take.lock(), take.id());
        if (entry != null) {
            return entry.take.yieldsTo(take.host()) ? renew(entry, index) : notTheirs(take.lock());
        }
        Map<Long, Entry> queue = locks.get(take.lock());
        if (queue != null && !take.queue()) {
            return LockOutcome.Refused.held(take.lock(), first(queue).take.host());
        }
        if (byDue.size() >= MAX_CLAIMS) {
            return new LockOutcome.Refused(
                    UNAVAILABLE, "the voters have their limit of " + MAX_CLAIMS + " holders and waiters");
        }
        return renew(add(take, fenceFloor + index), index);
    }

    private static LockOutcome notTheirs(String lock) {
        return new LockOutcome.Refused(
                OrreryException.Kind.FORBIDDEN,
                "another host took this lease on " + lock
                        + ", and in a cluster with an authority only that host's agent may renew or release it");
    }

    private Entry add(LockOperation.Take take, long fence) {
        Entry entry = new Entry(take, fence);
        locks.computeIfAbsent(take.lock(), unused -> new LinkedHashMap<>(2)).put(take.id(), entry);
        return entry;
    }

    private LockOutcome renew(Entry entry, long index) {
        entry.renewedIndex = index;
        dueIn(entry, entry.take.ttlMillis());
        return place(entry);
    }

    private LockOutcome.Place place(Entry entry) {
        Entry holder = first(requireNonNull(locks.get(entry.take.lock())));
        return new LockOutcome.Place(entry.fence, entry.take.ttlMillis(), holder.equals(entry), holder.take.host());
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

    private LockOutcome page(String after) {
        List<HeldLock> page = locks.tailMap(after, false).values().stream()
                .limit(PAGE_LOCKS)
                .map(queue -> {
                    Entry holder = first(queue);
                    return new HeldLock(holder.take.lock(), holder.take.host(), holder.fence, queue.size() - 1L);
                })
                .toList();
        return new LockOutcome.Page(page, page.size() == PAGE_LOCKS);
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
