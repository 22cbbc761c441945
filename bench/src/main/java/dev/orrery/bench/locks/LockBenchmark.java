package dev.orrery.bench.locks;

import static java.nio.file.StandardOpenOption.WRITE;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.bench.cluster.rig.Samples;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Times locks that nobody contends for, on three members of etcd and then of Orrery, and prints a Markdown table. The
 * arguments choose among etcd, Orrery and mesh.
 */
public final class LockBenchmark {
    private static final int MEMBERS = 3;
    private static final int CLIENTS = 24;
    private static final int COLD_CYCLES = 300;
    private static final int WARM_UP_MILLIS = 15_000;
    private static final int MEASURE_MILLIS = 4_000;

    private LockBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        if (Namespace.isInside()) {
            new Loopback();
            Path directory = Path.of(args[1]);
            measure(
                    args[0],
                    args[0].equals("etcd")
                            ? EtcdLocker.start(directory, MEMBERS)
                            : OrreryLocker.start(directory, MEMBERS, args[0].equals("mesh")));
            System.exit(0);
        }
        System.out.println("| | First " + COLD_CYCLES
                + " locks, p50 | Lock, p50 | Lock, p99 | Lock and unlock, p50 | The same a second, " + CLIENTS
                + " clients |\n|---|--:|--:|--:|--:|--:|");
        for (String subject : args.length > 0 ? List.of(args) : List.of("etcd", "Orrery")) {
            Path directory = Files.createTempDirectory("orrery-locks");
            try {
                System.err.printf("a bare write and sync takes %.2f ms%n", syncMillis(directory));
                ProcessBuilder trial = Namespace.command(LockBenchmark.class, List.of(subject, directory.toString()));
                if (trial.inheritIO().start().waitFor() != 0) {
                    throw new IllegalStateException(subject + " failed");
                }
            } finally {
                Namespace.delete(directory);
            }
        }
    }

    /** One client goes to each member in turn, so a third of its locks are taken at the leader. */
    private static void measure(String subject, IntFunction<Locker> connect) {
        List<Locker> one = IntStream.range(0, MEMBERS).mapToObj(connect).toList();
        Samples cold = new Samples();
        for (int i = 0; i < COLD_CYCLES; i++) {
            cycle(one.get(i % MEMBERS), cold, new Samples());
        }
        List<Locker> many = IntStream.range(0, CLIENTS)
                .mapToObj(i -> connect.apply(i % MEMBERS))
                .toList();
        cyclesPerSecond(many, WARM_UP_MILLIS);
        double rate = cyclesPerSecond(many, MEASURE_MILLIS);
        Samples locks = new Samples();
        Samples cycles = new Samples();
        for (double end = Clock.millis() + MEASURE_MILLIS; Clock.millis() < end; ) {
            one.forEach(locker -> cycle(locker, locks, cycles));
        }
        System.out.printf(
                Locale.ROOT,
                "| %s | %.2f ms | %.2f ms | %.2f ms | %.2f ms | %,.0f |%n",
                subject,
                cold.percentile(50),
                locks.percentile(50),
                locks.percentile(99),
                cycles.percentile(50),
                rate);
    }

    private static void cycle(Locker locker, Samples locks, Samples cycles) {
        double start = Clock.millis();
        locker.lock();
        locks.add(Clock.millis() - start);
        locker.unlock();
        cycles.add(Clock.millis() - start);
    }

    private static double cyclesPerSecond(List<Locker> lockers, int millis) {
        AtomicLong count = new AtomicLong();
        double start = Clock.millis();
        lockers.stream()
                .map(locker -> Background.start(() -> {
                    while (Clock.millis() < start + millis) {
                        locker.lock();
                        locker.unlock();
                        count.incrementAndGet();
                    }
                }))
                .toList()
                .forEach(CompletableFuture::join);
        return count.get() * 1000 / (Clock.millis() - start);
    }

    /** The floor under any lock that outlives a power cut. */
    private static double syncMillis(Path directory) throws IOException {
        Samples samples = new Samples();
        try (FileChannel file = FileChannel.open(Files.write(directory.resolve("probe"), new byte[1 << 16]), WRITE)) {
            for (int i = 0; i < 300; i++) {
                double start = Clock.millis();
                file.write(ByteBuffer.allocate(100));
                file.force(false);
                samples.add(Clock.millis() - start);
            }
        }
        return samples.percentile(50);
    }
}
