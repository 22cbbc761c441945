package dev.orrery.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget;
import dev.orrery.server.metrics.HttpTraffic;
import java.io.IOException;
import java.nio.channels.ClosedSelectorException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hc.core5.http.ConnectionClosedException;
import org.junit.jupiter.api.Test;

class ConnectionsTest {
    @Test
    void theServersOwnFailuresAreLoggedAndAHangUpOrAShutdownIsNot() throws ClassNotFoundException {
        List<Throwable> logged = new ArrayList<>();
        Connections connections = new Connections(
                1,
                new ConnectionMemory(new HostMemory("/a", new MemoryBudget(1 << 20)), false),
                new HttpTraffic(),
                new ThrottledLog(() -> 0, (message, cause) -> logged.add(cause)));
        Exception bug = new IllegalStateException();
        Exception noFiles = new IOException("Too many open files");
        Class<?> acceptor = Class.forName("org.apache.hc.core5.reactor.SingleCoreListeningIOReactor");
        noFiles.setStackTrace(
                new StackTraceElement[] {new StackTraceElement(acceptor.getName(), "doExecute", null, 0)});

        List.of(
                        new ConnectionClosedException(),
                        new IOException("Broken pipe"),
                        new ClosedSelectorException(),
                        bug,
                        noFiles)
                .forEach(connections::report);

        assertThat(logged).containsExactly(bug, noFiles);
    }
}
