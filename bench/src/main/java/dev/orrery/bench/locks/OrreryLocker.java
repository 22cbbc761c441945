package dev.orrery.bench.locks;

import dev.orrery.bench.cluster.rig.Connection;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.server.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Orrery's locks, over its HTTP API. */
final class OrreryLocker implements Locker {
    private static final Pattern GRANT = Pattern.compile("\"held\":true,\"lease\":\"([^\"]+)\"");

    private final Connection connection;
    private final String token;
    private final String path;
    private String lease = "";

    private OrreryLocker(Connection connection, String token, long number) {
        this.token = token;
        this.connection = connection;
        this.path = "/v1/locks/lock" + number;
    }

    /** Starts the agents with default settings, all of them voters, as one zone or a mesh in a line, and returns a way to connect to each. */
    static IntFunction<Locker> start(Path directory, int size, boolean mesh) throws IOException {
        String voters =
                IntStream.range(0, size).mapToObj(member -> "/n" + member).collect(Collectors.joining(","));
        if (mesh) {
            OrreryFleet.startGrid(directory, size, size, "--voters=" + voters);
        } else {
            OrreryFleet.start(directory, size, 1, "--voters=" + voters);
        }
        AtomicLong locks = new AtomicLong();
        return member ->
                new OrreryLocker(new Connection(member), OrreryFleet.token(directory, member), locks.incrementAndGet());
    }

    @Override
    public void lock() {
        Matcher grant = GRANT.matcher(connection.post(path, token, "{}"));
        if (!grant.find()) {
            throw new IllegalStateException("Orrery did not grant " + path);
        }
        lease = grant.group(1);
    }

    @Override
    public void unlock() {
        connection.post(path + "/release", token, Json.object("lease", lease).toJson());
    }
}
