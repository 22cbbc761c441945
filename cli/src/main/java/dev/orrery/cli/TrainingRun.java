package dev.orrery.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.settings.ApiFiles;
import dev.orrery.server.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Runs two agents on loopback and makes the common requests, so that the launcher can record which classes are loaded
 * and build a class-data archive of them. The archive more than halves each command's start-up time. All of an archive
 * stays in memory, so a daemon gets a smaller one, without the classes that only client commands and voters use.
 */
public final class TrainingRun {
    private static final String SQL = "SELECT role, count(*) AS n, avg(load) AS load, max(name) FROM hosts"
            + " WHERE role LIKE 'w%' OR load > 0.5 GROUP BY role ORDER BY role LIMIT 9";

    private TrainingRun() {}

    /** The arguments are a scratch directory, and {@code agent} for a daemon's classes or any other word for all. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Path directory = Files.createDirectories(Path.of(args[0]));
        boolean daemonOnly = args[1].equals("agent");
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
                    daemonOnly ? "--set=role=db" : "--voters=/b/daemon",
                    "--set=load=0.5"));
            daemon.start();
            while (daemon.isAlive() && !Files.exists(new ApiFiles(directory).address())) {
                daemon.join(10);
            }
            if (daemonOnly) {
                request(new ApiFiles(directory));
            } else {
                command(directory);
            }
            daemon.interrupt();
            daemon.join();
        }
        Main.main(new String[] {"keygen"});
    }

    /** Makes requests over a plain socket, to keep the HTTP client's classes out of the daemon's archive. */
    private static void request(ApiFiles files) throws IOException {
        String query = Json.object("sql", SQL).toJson();
        List<List<String>> requests = List.of(
                List.of("POST /v1/query", query),
                List.of("POST /v1/attributes", Json.object("role", "web").toJson()),
                List.of("PUT /v1/queries/roles", query),
                List.of("GET /v1/queries/roles", ""),
                List.of("GET /v1/members", ""),
                List.of("GET /metrics", ""));
        HostPort address = HostPort.parse(Files.readString(files.address()), 0);
        for (List<String> request : requests) {
            try (Socket socket = new Socket(address.host(), address.port())) {
                String text = request.get(0) + " HTTP/1.0\r\nAuthorization: Bearer " + Files.readString(files.token())
                        + "\r\nContent-Length: " + request.get(1).length() + "\r\n\r\n" + request.get(1);
                socket.getOutputStream().write(text.getBytes(UTF_8));
                socket.getInputStream().readAllBytes();
            }
        }
    }

    private static void command(Path directory) {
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
        run(directory, "lock", "training", "--", "true");
        run(directory, "vote", "r", "yes");
        run(directory, "barrier", "r", "--count=1");
        run(directory, "publish", "r", "news");
        run(directory, "check", "r", "true");
        run(directory, "uninstall", "roles");
        run(directory, "watch", "roles");
        run(directory, "keygen");
        run(directory, "--help");
        run(directory, "leave");
    }

    private static void run(Path directory, String... args) {
        Terminal silent = new Terminal(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        Main.run(silent, Map.of("ORRERY_DATA_DIR", directory.toString()), args);
    }
}
