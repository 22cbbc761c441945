package dev.orrery.agent.internal.loop;

import dev.orrery.agent.internal.storage.LogFile;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link Disk} in a file. It writes on a worker, and reports the outcome under the loop's lock. */
public final class FileDisk implements Disk {
    private final LogFile file;
    private final EventLoop loop;
    private final Executor workers;
    private volatile boolean closed;

    public FileDisk(LogFile file, EventLoop loop, Executor workers) {
        this.file = file;
        this.loop = loop;
        this.workers = workers;
    }

    /** Builds a service that recovers from this disk. If the file is damaged, it throws an error that gives the remedy. */
    public <T> T recover(BiFunction<Node, Disk, T> build, String remedy) {
        try {
            return loop.read(node -> build.apply(node, this));
        } catch (MalformedException e) {
            throw file.corrupt(e, remedy);
        }
    }

    @Override
    public List<byte[]> recovered() {
        return file.read();
    }

    @Override
    public void write(Batch batch, boolean replace, Consumer<@Nullable String> done) {
        workers.execute(() -> {
            if (loop.hasCrashed()) {
                return;
            }
            String error = tryToWrite(batch, replace);
            if (!closed) {
                loop.tell(node -> done.accept(error));
            }
        });
    }

    /** Later writes are never reported, so that others turn to another host rather than hear a refusal. */
    public void close() {
        closed = true;
        file.close();
    }

    private @Nullable String tryToWrite(Batch batch, boolean replace) {
        try {
            file.write(batch.encode(), replace);
            return null;
        } catch (OrreryException e) {
            return e.getMessage();
        } catch (RuntimeException | Error e) {
            // Whoever waits for the write reports it.
            return e.toString();
        }
    }
}
