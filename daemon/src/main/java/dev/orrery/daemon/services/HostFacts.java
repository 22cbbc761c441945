package dev.orrery.daemon.services;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.LocalMachine;
import dev.orrery.api.Staleness;
import dev.orrery.server.runtime.Release;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps the {@code sys_*} attributes current. They cost no traffic unless a standing query reads them, and then their
 * tolerances keep an idle host quiet.
 */
public record HostFacts(Duration every, Path disk) implements Service {
    /**
     * CPU use is computed from two readings. The second comes this soon, so that the figure does not take a whole
     * interval to appear.
     */
    private static final Duration SECOND_READING = Duration.ofSeconds(1);

    private static final Map<String, Staleness> TOLERANCES = Map.of(
            "sys_cpu_percent", new Staleness(null, 5, 0),
            "sys_load", new Staleness(null, 0.25, 10),
            "sys_load5", new Staleness(null, 0.25, 10),
            "sys_load15", new Staleness(null, 0.25, 10),
            "sys_memory_percent", new Staleness(null, 1, 0),
            "sys_memory_free_bytes", new Staleness(null, 0, 2),
            "sys_disk_percent", new Staleness(null, 0.5, 0),
            "sys_disk_free_bytes", new Staleness(null, 0, 1),
            "sys_uptime_seconds", new Staleness(null, 300, 0));

    @Override
    public Running start(Agent agent, Map<String, String> variables) {
        MachineReader machine = new MachineReader(Path.of("/"));
        Map<String, Object> fixed = machine.description();
        fixed.put("sys_version", Release.current());
        fixed.put("sys_hostname", LocalMachine.name());

        AttributeReporter reporter = new AttributeReporter(agent);
        reporter.report(fixed, Staleness.NONE);
        reporter.reportAddress("sys_address");
        report(machine.gauges(), reporter);
        AtomicBoolean first = new AtomicBoolean(true);
        // Reading a disk can hang, so it is done only on the background thread, and after the other facts.
        return reporter.repeat(new PeriodicTask("reading the host's facts", every, () -> {
            if (first.getAndSet(false)) {
                try {
                    report(MachineReader.disk(disk), reporter);
                } finally {
                    reporter.firstValuesDone();
                }
                Thread.sleep(SECOND_READING.toMillis());
            }
            report(machine.gauges(), reporter);
            report(MachineReader.disk(disk), reporter);
        }));
    }

    /**
     * Writes each gauge separately. If one value of a write exceeds its tolerance, all the values of that write are
     * sent.
     */
    private void report(Map<String, Number> gauges, AttributeReporter reporter) {
        Duration ttl = every.multipliedBy(3).plusSeconds(30);
        gauges.forEach((name, value) -> reporter.report(
                Map.of(name, value),
                TOLERANCES.getOrDefault(name, Staleness.NONE).withTtl(ttl)));
    }
}
