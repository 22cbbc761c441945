package dev.orrery.bench.link;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Link;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Samples;
import dev.orrery.bench.cluster.rig.Sites;
import dev.orrery.bench.cluster.rig.Views;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * One link, with two hosts at its near end and four at its far end. TCP goes first, alone. Then a near host asks for as
 * many bytes from the far hosts, while one of those holds a lock whose voter is near.
 */
final class LinkTrial {
    static final String HEADER = """
            | Link | Queue (ms) | Answer (kB) | TCP (ms) | Orrery (ms) | Share of TCP's rate (target: 80%) \
            | Bytes against TCP's (target: 1.2x) | Answers that lacked a host | Evictions | Lease |
            |--:|--:|--:|--:|--:|--:|--:|--:|--:|---|""";

    private static final int NEAR_HOSTS = 2;
    private static final int FAR_HOSTS = 4;
    private static final int HOSTS = NEAR_HOSTS + FAR_HOSTS;
    private static final int ASKER = 1;
    private static final int LINK_SECONDS = 4;
    private static final int MAX_BLOB_BYTES = 500_000;

    /** The limit on a query's steps keeps one host's state to a few megabytes. */
    private static final int MAX_COPIES = 4;

    private static final int REST_MILLIS = 300;

    /** Long enough for a host that fell silent during the last answer to be evicted. */
    private static final int AFTERMATH_MILLIS = 4_000;

    /** @param bytes what both ends sent for one transfer, on average */
    private record Cost(double medianMillis, double bytes) {}

    private final Path directory;
    private final int kilobitRate;
    private final int queueMillis;
    private final Sites sites;
    private final Link link;
    private final int copies;
    private final int blobBytes;
    private int incomplete;

    LinkTrial(Path directory, int kilobitRate, int queueMillis, int oneWayMillis) {
        this.directory = directory;
        this.kilobitRate = kilobitRate;
        this.queueMillis = queueMillis;
        this.sites = new Sites(directory, 2, HOSTS, host -> host < NEAR_HOSTS ? 0 : 1);
        this.link = sites.connect(0, 1, oneWayMillis);
        link.shape(kilobitRate * 1_000L, queueMillis);
        int hostBytes = (int) Math.min(MAX_COPIES * MAX_BLOB_BYTES, kilobitRate * 125L * LINK_SECONDS / FAR_HOSTS);
        this.copies = (hostBytes + MAX_BLOB_BYTES - 1) / MAX_BLOB_BYTES;
        this.blobBytes = hostBytes / copies;
    }

    /** Returns the link's row of the table. */
    String run(int transfers) throws IOException {
        int answerBytes = FAR_HOSTS * copies * blobBytes;
        Cost tcp;
        try (TcpTransfer transfer = new TcpTransfer(sites, ASKER, NEAR_HOSTS, answerBytes)) {
            tcp = measure(transfers, transfer::fetch);
        }
        List<OrreryFleet.Host> hosts = OrreryFleet.start(directory, HOSTS, sites, "--voters=" + sites.zone(0) + "/n0");
        Views views = watchAll(hosts);
        IntStream.range(NEAR_HOSTS, HOSTS).forEach(host -> hosts.get(host).api().set(Map.of("blob", blob(host))));
        HeldLease lease = new HeldLease(hosts.get(HOSTS - 1));
        Cost orrery = measure(transfers, () -> ask(hosts.get(ASKER).api()));
        Clock.sleep(AFTERMATH_MILLIS);

        double share = tcp.medianMillis() / orrery.medianMillis();
        double bytesRatio = orrery.bytes() / tcp.bytes();
        return String.format(
                Locale.ROOT,
                "| %s | %,d | %,d | %,.0f | %,.0f | %.0f%% (%s) | %.2fx (%s) | %d | %d | %s |",
                kilobitRate % 1_000 == 0 ? kilobitRate / 1_000 + " Mbit/s" : kilobitRate + " kbit/s",
                queueMillis,
                answerBytes / 1_000,
                tcp.medianMillis(),
                orrery.medianMillis(),
                Math.floor(share * 100),
                verdict(share >= 0.8),
                bytesRatio,
                verdict(bytesRatio <= 1.2),
                incomplete,
                views.evictions(),
                lease.isKept() ? "kept" : "**lost**");
    }

    private Cost measure(int transfers, DoubleSupplier transfer) {
        Samples times = new Samples();
        long before = link.bytesOffered();
        for (int i = 0; i < transfers; i++) {
            times.add(transfer.getAsDouble());
            Clock.sleep(REST_MILLIS);
        }
        return new Cost(times.percentile(50), (double) (link.bytesOffered() - before) / transfers);
    }

    /**
     * The whole state crosses the link, and the asker's agent then reduces it to a number, so the time holds no JSON. An
     * answer that lacks a host never arrived, so its time is infinite.
     */
    private double ask(OrreryApi api) {
        double start = Clock.millis();
        try {
            OrreryApi.Answer answer =
                    api.query("SELECT len(list(repeat(blob, " + copies + "))) FROM hosts WHERE blob IS NOT NULL");
            if (answer.number(0) == FAR_HOSTS) {
                return Clock.millis() - start;
            }
        } catch (OrreryApi.Refusal refusal) {
            System.err.println("the query was refused: " + refusal.getMessage());
        }
        incomplete++;
        return Double.POSITIVE_INFINITY;
    }

    private static Views watchAll(List<OrreryFleet.Host> hosts) {
        Views views = Views.watching(hosts, "SELECT count(*), 0 FROM hosts");
        for (int i = 0; i < HOSTS; i++) {
            int host = i;
            hosts.get(host).daemon().awaitReady(() -> views.of(host).hosts() == HOSTS);
        }
        return views;
    }

    private String blob(int host) {
        byte[] noise = new byte[blobBytes];
        new Random(host).nextBytes(noise);
        return Base64.getEncoder().encodeToString(noise).substring(0, blobBytes);
    }

    private static String verdict(boolean met) {
        return met ? "met" : "**missed**";
    }
}
