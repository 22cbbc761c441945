package dev.orrery.agent;

import static java.util.Objects.requireNonNull;

import dev.orrery.agent.disk.BatchFile;
import dev.orrery.coordination.locks.voter.Disk;
import dev.orrery.coordination.locks.voter.Voter;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.bytes.MalformedException;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes an agent a voter, whose log is written off the loop. Other agents never load this class, nor Raft. */
final class Voting implements Disk {
    private final Loop loop;
    private final Executor threads;
    private final @Nullable BatchFile file;

    private Voting(Loop loop, Executor threads, @Nullable BatchFile file) {
        this.loop = loop;
        this.threads = threads;
        this.file = file;
    }

    /** With no file, the voter forgets everything when it stops. */
    static void start(List<String> voters, @Nullable BatchFile file, Loop loop, Executor threads, Log log) {
        Voter.Settings settings = new Voter.Settings(voters, System::currentTimeMillis, new SecureRandom().nextLong());
        try {
            loop.read(node -> new Voter(node, settings, new Voting(loop, threads, file), log::log));
        } catch (MalformedException e) {
            throw requireNonNull(file).corrupt(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public List<byte[]> recovered() {
        return file == null ? List.of() : file.read();
    }

    @Override
    public void write(byte[] batch, boolean replace, Consumer<@Nullable String> done) {
        threads.execute(() -> {
            String error = tryToWrite(batch, replace);
            loop.tell(node -> done.accept(error));
        });
    }

    private @Nullable String tryToWrite(byte[] batch, boolean replace) {
        try {
            if (file != null) {
                file.write(batch, replace);
            }
            return null;
        } catch (OrreryException e) {
            return e.getMessage();
        }
    }
}
