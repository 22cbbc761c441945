package dev.orrery.server.metrics;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.AgentStats;
import dev.orrery.base.HostMemory;
import dev.orrery.server.runtime.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Metrics of one agent's health. They are all local, so a scrape sends nothing to the cluster. */
public final class AgentMetrics {
    private static final double MILLIS_PER_SECOND = 1000;
    private static final Pattern RESIDENT = Pattern.compile("VmRSS:\\s*(\\d+) kB");

    private AgentMetrics() {}

    public static String of(Agent agent, HttpTraffic traffic) {
        Exposition page = new Exposition();
        page.gauge("orrery_agent_info", "The agent's name and version.")
                .add(Exposition.label("name", agent.name()) + "," + Exposition.label("version", Release.current()), 1);
        addCluster(page, agent.isJoined(), agent.connectivity().isCutOff(), agent.stats());
        addHttp(page, traffic);
        addMemory(page, AgentInternals.of(agent).memory);
        addProcess(page);
        return page.text();
    }

    private static void addCluster(Exposition page, boolean joined, boolean cutOff, AgentStats stats) {
        page.gauge("orrery_joined", "Whether the agent has joined its cluster.").add(joined ? 1 : 0);
        if (joined) {
            page.gauge("orrery_cut_off", "Whether the agent has lost most of its fleet at once.")
                    .add(cutOff ? 1 : 0);
            page.gauge("orrery_hosts_alive", "Live hosts, by this agent's tables.")
                    .add(stats.hosts());
            page.gauge("orrery_hosts_failed", "Hosts that vanished without leaving.")
                    .add(stats.failed());
            page.gauge(
                            "orrery_tables_age_seconds",
                            "Time since there was evidence that this agent's tables were current.")
                    .add(stats.ageMillis() / MILLIS_PER_SECOND);
        }
        page.gauge("orrery_table_rows", "Rows in this agent's tables.").add(stats.rows());
        page.gauge("orrery_standing_queries", "Installed standing queries.").add(stats.queries());
        page.gauge("orrery_backlog", "Channels, unfinished messages and unfinished requests.")
                .add(stats.backlog());
        page.counter("orrery_gossip_sent_packets_total", "UDP packets sent.")
                .add(stats.sent().packets());
        page.counter("orrery_gossip_sent_bytes_total", "Their bytes, without IP and UDP headers.")
                .add(stats.sent().bytes());
        page.counter("orrery_gossip_received_packets_total", "UDP packets received, authentic or not.")
                .add(stats.received().packets());
        page.counter("orrery_gossip_received_bytes_total", "Their bytes, without IP and UDP headers.")
                .add(stats.received().bytes());
    }

    private static void addMemory(Exposition page, HostMemory memory) {
        page.gauge("orrery_memory_budget_bytes", "The most that requests, states, queues and caches may take.")
                .add(memory.budget().capacityBytes());
        page.gauge("orrery_memory_used_bytes", "How much of the budget is reserved.")
                .add(memory.budget().usedBytes());
        page.gauge("orrery_memory_standing_bytes", "Of that, what standing queries and attributes keep.")
                .add(memory.standing().usedBytes());
        page.gauge("orrery_memory_cached_bytes", "Of that, caches and messages that wait for slow subscribers.")
                .add(memory.caches().usedBytes());
        page.counter("orrery_memory_refusals_total", "Work that was refused for lack of memory.")
                .add(memory.refusals());
    }

    private static void addHttp(Exposition page, HttpTraffic traffic) {
        Exposition.Family responses = page.counter("orrery_http_responses_total", "HTTP responses, by status.");
        for (int status = 0; status < traffic.responses.length(); status++) {
            long count = traffic.responses.get(status);
            if (count > 0) {
                responses.add(Exposition.label("code", String.valueOf(status)), count);
            }
        }
        page.gauge("orrery_http_connections", "Open HTTP connections, watchers included.")
                .add(traffic.connections.get());
        if (traffic.certificateExpirySeconds != 0) {
            page.gauge("orrery_http_certificate_expiry_timestamp_seconds", "When the API's certificate expires.")
                    .add(traffic.certificateExpirySeconds);
        }
    }

    /** Avoids the JDK's management beans, which would give the same figures but cost several megabytes. */
    private static void addProcess(Exposition page) {
        ProcessHandle.Info process = ProcessHandle.current().info();
        process.totalCpuDuration()
                .ifPresent(time -> page.counter("process_cpu_seconds_total", "CPU time used.")
                        .add(time.toMillis() / MILLIS_PER_SECOND));
        process.startInstant()
                .ifPresent(start -> page.gauge("process_start_time_seconds", "When the process began.")
                        .add(start.getEpochSecond()));
        residentBytes().ifPresent(page.gauge("process_resident_memory_bytes", "Resident memory.")::add);
        Runtime runtime = Runtime.getRuntime();
        page.gauge("orrery_heap_used_bytes", "Java heap in use, garbage included.")
                .add(runtime.totalMemory() - runtime.freeMemory());
        page.gauge("orrery_heap_limit_bytes", "The most that the heap may take.")
                .add(runtime.maxMemory());
    }

    private static Optional<Long> residentBytes() {
        try {
            Matcher line = RESIDENT.matcher(Files.readString(Path.of("/proc/self/status")));
            return line.find() ? Optional.of(Long.parseLong(line.group(1)) << 10) : Optional.empty();
        } catch (IOException notLinux) {
            return Optional.empty();
        }
    }
}
