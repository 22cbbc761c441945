package dev.orrery.cli;

import dev.orrery.agent.Agent;
import dev.orrery.cli.output.Terminal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Runs two agents on loopback and the common commands, so that the launcher can list the classes they load and put
 * them in a class-data archive. That takes more than half off every command's start.
 */
public final class Rehearsal {
    private static final String SQL = "SELECT role, count(*) AS n, avg(load) AS load, max(name) FROM hosts"
            + " WHERE role LIKE 'w%' OR load > 0.5 GROUP BY role ORDER BY role LIMIT 9";

    private Rehearsal() {}

    /** The argument is a scratch directory. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Path directory = Files.createDirectories(Path.of(args[0]));
        String key = Agent.newKey();
        String keyFile = Files.writeString(directory.resolve("key"), key).toString();
        try (Agent seed = Agent.builder().name("/a/seed").key(key).start()) {
            Thread daemon = new Thread(() -> run(
                    directory,
                    "agent",
                    "--name=/b/daemon",
                    "--bind=127.0.0.1:0",
                    "--http=127.0.0.1:0",
                    "--key-file=" + keyFile,
                    "--join=" + seed.address(),
                    "--voters=/b/daemon",
                    "--set=load=0.5"));
            daemon.start();
            while (daemon.isAlive() && !Files.exists(new ApiFiles(directory).address())) {
                daemon.join(10);
            }
            run(directory, "set", "role=web", "cores=4", "tags:=[\"a\"]");
            run(directory, "unset", "cores");
            run(directory, "install", "roles", SQL);
            run(directory, "get", "roles", "--format=csv");
            run(directory, "query", SQL);
            run(directory, "query", "SELECT name, tags FROM hosts ORDER BY name", "--format=json", "--zone=/b");
            run(directory, "query", "SELECT");
            run(directory, "queries");
            run(directory, "members");
            run(directory, "ls");
            run(directory, "lock", "rehearsal", "--", "true");
            run(directory, "uninstall", "roles");
            run(directory, "watch", "roles");
            run(directory, "keygen");
            run(directory, "--help");
            run(directory, "leave");
            daemon.interrupt();
            daemon.join();
        }
        Main.main(new String[] {"--version"});
    }

    private static void run(Path directory, String... args) {
        Terminal silent = new Terminal(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        Main.run(silent, Map.of("ORRERY_DATA_DIR", directory.toString()), args);
    }
}
