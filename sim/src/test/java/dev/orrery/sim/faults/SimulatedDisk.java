package dev.orrery.sim.faults;

import dev.orrery.protocol.services.Disk;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * One file on a simulated host's disk. A write reaches it a little before it is reported, so a crash can lose the write
 * or only the report. Writes fail while {@linkplain SimulatedHost#failWrites the host's do}.
 */
public final class SimulatedDisk implements Disk {
    /** Hears of each write as it begins. */
    public interface Tap {
        void writing(boolean replace);
    }

    private final List<byte[]> batches = new ArrayList<>();
    private final SimulatedHost host;
    private final RandomGenerator random;
    private Tap tap = replace -> {};

    public SimulatedDisk(SimulatedHost host, RandomGenerator random) {
        this.host = host;
        this.random = random;
    }

    boolean isOn(SimulatedHost machine) {
        return host.equals(machine);
    }

    public SimulatedDisk tap(Tap observer) {
        tap = observer;
        return this;
    }

    /** What it holds, which a test may change while the host is stopped. */
    public List<byte[]> batches() {
        return batches;
    }

    @Override
    public List<byte[]> recovered() {
        return List.copyOf(batches);
    }

    @Override
    public void write(Batch batch, boolean replace, Consumer<String> done) {
        if (!host.isRunning()) {
            // It finished leaving earlier in this poll.
            return;
        }
        tap.writing(replace);
        int lagMillis = Math.max(0, host.diskMillis() - SimulatedHost.DEFAULT_DISK_MILLIS);
        host.later(lagMillis + (random.nextInt(50) == 0 ? random.nextInt(60) : random.nextInt(2)), () -> {
            String error = host.diskError();
            if (error == null) {
                batches.removeIf(earlier -> replace);
                batches.add(batch.encode());
            }
            host.later(1, () -> done.accept(error));
        });
    }
}
