package locker;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Lease;
import dev.orrery.api.Answer;
import java.nio.file.Path;

/** Takes a lock and runs a query, which between them use every library that an agent depends on. */
public final class Locker {
    private static final String SQL =
            "SELECT approx_count_distinct(name), approx_quantile(load, 0.5) FROM hosts WHERE regexp_matches(name, 'a')";

    public static void main(String[] args) {
        Path data = Path.of(args[0]);
        try (Agent agent = Agent.builder().name("/a").voters("/a").dataDir(data).set("load", 1).start();
                Lease lease = agent.locks().lock("job")) {
            Answer answer = agent.query(SQL);
            System.out.println(lease.isHeld() + " " + answer.rows().get(0).get(0).toJson());
        }
    }
}
