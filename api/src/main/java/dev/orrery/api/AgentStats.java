package dev.orrery.api;

/**
 * Counters that an agent can give without asking other hosts.
 *
 * @param hosts the cluster's live hosts, by this agent's tables
 * @param failed the hosts that vanished without leaving
 * @param ageMillis how long ago there was evidence that the tables were current
 * @param rows how many rows the tables hold
 * @param queries how many standing queries there are
 * @param backlog how many channels, unfinished messages and unfinished requests it holds
 */
public record AgentStats(
        long hosts, long failed, long ageMillis, int rows, int queries, int backlog, Flow sent, Flow received) {
    /** Datagrams since the agent started, and the bytes of their payloads. */
    public record Flow(long packets, long bytes) {}
}
