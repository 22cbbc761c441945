package dev.orrery.bench.locks;

import dev.orrery.base.ByteWriter;
import dev.orrery.bench.cluster.rig.Connection;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.Loopback;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * etcd's lock service over its own gRPC, not its JSON gateway. The lease is granted beforehand and not timed, so a lock
 * is one write, as Orrery's is. The three messages are so small that their Protocol Buffers are spelt out.
 */
final class EtcdLocker implements Locker {
    private static final int NUMBER_1 = 0x08;
    private static final int NUMBER_2 = 0x10;
    private static final int BYTES_1 = 0x0A;

    private final Connection connection;
    private final String key;
    private final byte[] lock;
    private final byte[] unlock;

    private EtcdLocker(int member, long lease) {
        connection = new Connection(member);
        String name = "lock" + lease;
        key = name + "/" + Long.toHexString(lease);
        lock = new ByteWriter()
                .u8(BYTES_1)
                .text(name)
                .u8(NUMBER_2)
                .varint(lease)
                .toByteArray();
        unlock = new ByteWriter().u8(BYTES_1).text(key).toByteArray();
        connection.call(
                "/etcdserverpb.Lease/LeaseGrant",
                new ByteWriter()
                        .u8(NUMBER_1)
                        .varint(3600)
                        .u8(NUMBER_2)
                        .varint(lease)
                        .toByteArray());
    }

    /** Starts the members with default settings, and returns a way to connect to each. */
    static IntFunction<Locker> start(Path directory, int size) {
        IntFunction<String> peer = member -> "http://" + Loopback.address(member) + ":2380";
        String cluster = IntStream.range(0, size)
                .mapToObj(member -> "n" + member + "=" + peer.apply(member))
                .collect(Collectors.joining(","));
        List<Daemon> members = IntStream.range(0, size)
                .mapToObj(member -> new Daemon(
                        member,
                        directory.resolve("n" + member + ".log"),
                        List.of(
                                "etcd",
                                "--name=n" + member,
                                "--data-dir=" + directory.resolve("n" + member),
                                "--listen-client-urls=http://" + Loopback.apiAddress(member),
                                "--advertise-client-urls=http://" + Loopback.apiAddress(member),
                                "--listen-peer-urls=" + peer.apply(member),
                                "--initial-advertise-peer-urls=" + peer.apply(member),
                                "--initial-cluster=" + cluster)))
                .toList();
        for (Daemon member : members) {
            member.awaitReady(() -> member.log().stream().anyMatch(line -> line.contains("serving insecure client")));
        }
        AtomicLong leases = new AtomicLong();
        return member -> new EtcdLocker(member, leases.incrementAndGet());
    }

    @Override
    public void lock() {
        if (!connection.call("/v3lockpb.Lock/Lock", lock).endsWith(key)) {
            throw new IllegalStateException("etcd did not grant " + key);
        }
    }

    @Override
    public void unlock() {
        connection.call("/v3lockpb.Lock/Unlock", unlock);
    }
}
