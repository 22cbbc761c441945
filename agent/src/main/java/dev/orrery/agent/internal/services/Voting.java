package dev.orrery.agent.internal.services;

import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.log.RaftLoader;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.loop.FileDisk;
import dev.orrery.agent.internal.storage.BatchFile;
import dev.orrery.coordination.locks.voter.Voter;
import dev.orrery.protocol.services.Disk;
import java.security.SecureRandom;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Makes an agent a voter. Other agents never load this class, nor Raft. */
public final class Voting {

    private static final String REMEDY =
            "move it away, start the agent, and admit it again with `orrery voters replace`;"
                    + " never restore an older copy";

    private Voting() {}

    /**
     * With no file, the voter forgets everything when it stops.
     *
     * @param copied whether the file is known to be a copy
     */
    public static void start(
            List<String> voters,
            @Nullable BatchFile file,
            boolean copied,
            EventLoop loop,
            Executor threads,
            AgentLog log) {
        Voter.Settings settings = new Voter.Settings(
                voters, System::currentTimeMillis, new SecureRandom().nextLong(), copied, RaftLoader.INSTANCE);
        if (file == null) {
            loop.read(node -> new Voter(node.services(), settings, Disk.NONE, log::log));
        } else {
            new FileDisk(file, loop, threads)
                    .recover((node, disk) -> new Voter(node.services(), settings, disk, log::log), REMEDY);
        }
    }
}
