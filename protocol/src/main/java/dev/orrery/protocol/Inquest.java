package dev.orrery.protocol;

import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.sql.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Runs one one-off query over {@code hosts}.
 *
 * <p>A snapshot first tries the next stamp of this host's clock. A host whose clock was already there, and has written
 * since, declines. The replies bring every host's clock here, so the second attempt is past them all.
 *
 * <p>A host that restarts has lost its clock, and with it what its attributes depend on. That does no harm if it started
 * before the call, because the cut has every write from before then. If one did not, the call begins again.
 */
final class Inquest {
    private static final int MAX_ATTEMPTS = 6;

    /** An attempt that begins after this long is the last. */
    private static final long PATIENCE_MILLIS = 12_000;

    /** After so many new beginnings, hosts that have only just started are left out. */
    private static final int PATIENT_BEGINNINGS = 2;

    private final Station station;
    private final Fabric fabric;
    private final Sampler sampler;
    private final Query query;
    private final String zone;
    private final boolean snapshot;
    private final CompletableFuture<Reading> done;
    private final long askedAt;
    private int attempts;
    private int beginnings;
    private long call;
    private long begunAt;
    private long minUptimeMillis;
    private boolean lastAttempt;

    Inquest(
            Station station,
            Fabric fabric,
            Sampler sampler,
            Query query,
            String zone,
            Consistency consistency,
            CompletableFuture<Reading> done) {
        this.station = station;
        this.fabric = fabric;
        this.sampler = sampler;
        this.query = query;
        this.zone = zone;
        this.snapshot = consistency == Consistency.SNAPSHOT;
        this.done = done;
        this.askedAt = station.now();
    }

    void begin() {
        beginnings++;
        call = snapshot ? station.random.nextLong() : 0;
        begunAt = station.now();
        attempt();
    }

    private void attempt() {
        lastAttempt = ++attempts >= MAX_ATTEMPTS || station.time.since(askedAt) > PATIENCE_MILLIS;
        Cut cut = snapshot ? new Cut(call, station.nextStamp(), minUptimeMillis) : null;
        fabric.surveyZone(zone, sampler.question(query, cut), Inquiries.unlessRefused(zone, done, this::replied));
    }

    private void replied(Tally tally) {
        Sample sample = Sample.decode(tally.state());
        long elapsedMillis = station.time.since(begunAt);
        // An agent that is asked in its first millisecond, and is alone, has its own reply at once.
        if (snapshot && elapsedMillis > 0 && sample.uptimeMillis() <= elapsedMillis + elapsedMillis / 100) {
            beginAgain(elapsedMillis);
        } else if (sample.declined() > 0 && !lastAttempt) {
            attempt();
        } else {
            finish(tally, sample);
        }
    }

    private void beginAgain(long elapsedMillis) {
        if (lastAttempt) {
            throw new OrreryException(
                    OrreryException.Kind.UNAVAILABLE,
                    "hosts kept starting while the snapshot was taken; try again, or ask with the consistency fresh");
        }
        if (beginnings >= PATIENT_BEGINNINGS) {
            minUptimeMillis = 2 * Math.max(minUptimeMillis, elapsedMillis);
        }
        begin();
    }

    private void finish(Tally tally, Sample sample) {
        List<String> missing = new ArrayList<>(tally.missing());
        missing.addAll(sample.decliners());
        if (sample.declined() > sample.decliners().size()) {
            missing.add(Names.child(zone, "*"));
        }
        Coverage coverage = new Coverage(tally.hosts() - sample.declined(), missing, tally.failed());
        long age = station.time.since(askedAt);
        done.complete(Reading.asked(zone, () -> query.finish(sample.state(query)), coverage, age));
    }
}
