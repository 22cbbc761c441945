package dev.orrery.agent.internal.loop;

import dev.orrery.agent.internal.concurrent.SuspendedTime;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** How the node of an {@link EventLoop} reaches the real network, clock and log. */
record LoopEnvironment(DatagramPort port, BooleanSupplier stopped, Consumer<Address> selfListener, AgentLog agentLog)
        implements Environment {
    @Override
    public void send(Address to, byte[] packet) {
        try {
            if (!stopped.getAsBoolean()) {
                port.send(to, packet);
            }
        } catch (IOException e) {
            agentLog.warnOfKind("send: " + e.getMessage(), "cannot send to " + to + ": " + e.getMessage());
        }
    }

    @Override
    public void reachedSelf(Address address) {
        selfListener.accept(address);
    }

    @Override
    public long suspendedMillis() {
        return SuspendedTime.OF_THIS_MACHINE.totalMillis();
    }

    @Override
    public void log(System.Logger.Level level, String message) {
        agentLog.log(level, message);
    }
}
