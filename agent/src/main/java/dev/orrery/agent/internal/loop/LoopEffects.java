package dev.orrery.agent.internal.loop;

import dev.orrery.agent.internal.concurrent.SuspendedTime;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.protocol.Effects;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** How the node of an {@link EventLoop} reaches the real network, disk, clock and log. */
record LoopEffects(
        DatagramPort port,
        BooleanSupplier stopped,
        Consumer<StoredState> storage,
        Consumer<Address> selfListener,
        AgentLog agentLog)
        implements Effects {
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
    public void store(StoredState state) {
        storage.accept(state);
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
