package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes ballots and invariants to the disk. A batch is the wall-clock time and what is new in each chapter, and one
 * write serves all that gathered during the one before.
 */
public final class Notebook {
    private static final long MIN_COMPACTION_BYTES = 1 << 20;

    /** One kind of thing that is stored. Each must be added before {@link #recover}, in the same order in every run. */
    public interface Chapter {
        boolean hasNews();

        /** Writes what is new since the last call, or everything. */
        void write(ByteWriter out, boolean whole);

        /**
         * Returns what takes it in, and changes nothing itself.
         *
         * @param writtenAt on the node's time, reckoned by a wall clock that may be wrong
         */
        Runnable read(ByteReader in, long writtenAt);
    }

    private final Platform platform;
    private final Disk disk;
    private final LongSupplier wallMillis;
    private final List<Chapter> chapters = new ArrayList<>(2);
    private final List<Consumer<@Nullable String>> waiting = new ArrayList<>(0);
    private long bytes;
    private long compactAtBytes = -1;
    private boolean writing;
    private boolean broken;

    public Notebook(Platform platform, Disk disk, LongSupplier wallMillis) {
        this.platform = platform;
        this.disk = disk;
        this.wallMillis = wallMillis;
    }

    public void add(Chapter chapter) {
        chapters.add(chapter);
    }

    /** Reads the disk once now, so that a bad one stops the start, and again when the node knows the time. */
    public void recover() {
        List<byte[]> batches = disk.recovered();
        batches.forEach(batch -> read(batch, 0));
        if (!batches.isEmpty()) {
            platform.soon(
                    () -> batches.forEach(batch -> read(batch, platform.now()).forEach(Runnable::run)));
        }
    }

    /** Calls back once all that the chapters hold now is stored: with null, or with why it is not. */
    public void store(Consumer<@Nullable String> done) {
        waiting.add(done);
        if (!writing) {
            writing = true;
            platform.soon(this::flush);
        }
    }

    private List<Runnable> read(byte[] batch, long now) {
        ByteReader in = new ByteReader(batch);
        long writtenAt = now - Math.max(0, wallMillis.getAsLong() - in.fixed64());
        List<Runnable> restorers = new ArrayList<>();
        chapters.forEach(chapter -> restorers.add(chapter.read(in, writtenAt)));
        in.end();
        return restorers;
    }

    private void flush() {
        List<Consumer<@Nullable String>> served = List.copyOf(waiting);
        waiting.clear();
        if (!broken && chapters.stream().noneMatch(Chapter::hasNews)) {
            flushed(served, null);
            return;
        }
        boolean replace = broken || bytes > compactAtBytes;
        ByteWriter out = new ByteWriter().fixed64(wallMillis.getAsLong());
        chapters.forEach(chapter -> chapter.write(out, replace));
        bytes = (replace ? 0 : bytes) + out.size();
        compactAtBytes = replace ? Math.max(MIN_COMPACTION_BYTES, 2 * bytes) : compactAtBytes;
        disk.write(out.toByteArray(), replace, error -> platform.soon(() -> flushed(served, error)));
    }

    private void flushed(List<Consumer<@Nullable String>> served, @Nullable String error) {
        broken = error != null;
        served.forEach(done -> done.accept(error));
        writing = !waiting.isEmpty();
        if (writing) {
            platform.soon(this::flush);
        }
    }
}
