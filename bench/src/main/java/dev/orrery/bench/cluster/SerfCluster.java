package dev.orrery.bench.cluster;

import static dev.orrery.bench.cluster.SerfRpc.field;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.SystemTools;
import dev.orrery.bench.cluster.rig.Topology;
import dev.orrery.bench.cluster.rig.View;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.msgpack.value.ArrayValue;
import org.msgpack.value.Value;

/**
 * Serf's agents, driven through their RPC, with {@code v} as a tag. Each job is done in the way that is quickest for
 * Serf: views are polled, because its member events are held back to be coalesced, and queries are answered over RPC,
 * because an event handler would start a shell.
 */
public final class SerfCluster implements Cluster {
    private final Topology topology;
    private final List<Daemon> daemons = new ArrayList<>();
    private final List<SerfRpc> observers = new ArrayList<>();

    public SerfCluster(Path directory, int size, Topology topology) {
        this.topology = topology;
        String key = SystemTools.run("serf", "keygen").strip();
        for (int i = 0; i < size; i++) {
            int host = i;
            List<String> command = List.of(
                    "serf",
                    "agent",
                    "-node=n" + host,
                    "-bind=" + topology.gossipAddress(host),
                    "-rpc-addr=" + topology.apiAddress(host),
                    "-join=" + topology.gossipAddress(0),
                    "-encrypt=" + key,
                    "-tag=v=0");
            daemons.add(new Daemon(host, directory.resolve("n" + host + ".log"), topology.command(host, command)));
            daemon(host).awaitReady(() -> connect(host));
            Background.detach(() -> answerQueries(host));
        }
        // An agent that missed the gossip of a later one's joining would take 30 s to catch up.
        for (int host = 1; host < size; host++) {
            hastenReturn(host, 0);
        }
    }

    private boolean connect(int host) {
        try {
            return observers.add(new SerfRpc(topology.apiIp(host)));
        } catch (UncheckedIOException notListeningYet) {
            return false;
        }
    }

    private void answerQueries(int host) {
        try (SerfRpc rpc = new SerfRpc(topology.apiIp(host))) {
            long stream = rpc.call("stream", Map.of("Type", "query"));
            while (true) {
                if (rpc.header() == stream) {
                    long id = field(rpc.read(), "ID").asIntegerValue().asLong();
                    rpc.send("respond", Map.of("ID", id, "Payload", "1"));
                }
            }
        }
    }

    @Override
    public Daemon daemon(int host) {
        return daemons.get(host);
    }

    /** The reply waits for the broadcast, so each change has its own connection and none queues behind another. */
    @Override
    public void set(int host, long v) {
        try (SerfRpc rpc = new SerfRpc(topology.apiIp(host))) {
            rpc.send("tags", Map.of("Tags", Map.of("v", Long.toString(v))));
            // Under churn the header may say that the wait timed out. The tag is set and spreading all the same.
            rpc.read();
        }
    }

    @Override
    public View view(int host) {
        SerfRpc rpc = observers.get(host);
        double askedAt = Clock.millis();
        rpc.call("members-filtered", Map.of("Status", "alive"));
        ArrayValue members = field(rpc.read(), "Members").asArrayValue();
        long sum = 0;
        for (Value member : members) {
            sum += Long.parseLong(field(field(member, "Tags"), "v").toString());
        }
        return new View(members.size(), sum, askedAt);
    }

    @Override
    public OptionalInt ask(int host) {
        try (SerfRpc rpc = new SerfRpc(topology.apiIp(host))) {
            rpc.call("query", Map.of("Name", "v"));
            Set<Value> answered = new HashSet<>();
            while (answered.size() < daemons.size()) {
                rpc.header();
                Value reply = rpc.read();
                if (field(reply, "Type").toString().equals("done")) {
                    break;
                }
                answered.add(field(reply, "From"));
            }
            return OptionalInt.of(answered.size());
        }
    }

    @Override
    public long evictions() {
        return daemons.stream()
                .flatMap(daemon -> daemon.log().stream())
                .filter(line -> line.contains("EventMemberFailed"))
                .count();
    }

    /** Left alone, Serf tries a failed member about every 30 s. */
    @Override
    public void hastenReturn(int host, int through) {
        try (SerfRpc rpc = new SerfRpc(topology.apiIp(host))) {
            rpc.call("join", Map.of("Existing", List.of(topology.gossipAddress(through))));
        }
    }
}
