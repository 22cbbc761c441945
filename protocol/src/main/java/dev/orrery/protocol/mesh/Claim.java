package dev.orrery.protocol.mesh;

import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.support.Serial;
import dev.orrery.protocol.support.Time;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** This host's hold on its name: it keeps its own entry in the ledger true, or stands aside for a live namesake. */
final class Claim {
    /** How long it stays away before it looks whether the namesake is still there. */
    private static final long ASIDE_MILLIS = 5_000;

    private final Station station;
    private final Ledger ledger;
    private Ledger.@Nullable Entry written;
    private long returnAt = Time.LONG_AGO;
    private String obstacle = "";

    Claim(Station station, Ledger ledger) {
        this.station = station;
        this.ledger = ledger;
    }

    /** Until when this host must take no part. */
    long asideUntil() {
        return returnAt;
    }

    /** Why it last stood aside; empty if it never has. */
    String obstacle() {
        return obstacle;
    }

    /**
     * @param established whether this host has had a whole answer
     * @param mayFound whether it can be the ledger's founder, should that have none
     */
    void review(boolean established, BooleanSupplier mayFound) {
        Ledger.Entry held = ledger.entry(station.self.name());
        if (station.now() < returnAt) {
            return;
        }
        if (held != null && held.equals(written)) {
            if (!ledger.hasFounder() && mayFound.getAsBoolean()) {
                write(Ledger.Status.PRESENT, established, true);
            }
        } else if (held != null && written != null && yieldsTo(held, established)) {
            written = null;
            returnAt = station.now() + ASIDE_MILLIS;
            obstacle = "the name " + station.self.name() + " is taken by the agent at "
                    + held.host().address() + "; give this one another --name";
            station.log.warn("name", obstacle);
        } else {
            write(Ledger.Status.PRESENT, established, mayFound.getAsBoolean());
        }
    }

    void renounce() {
        if (written != null) {
            write(Ledger.Status.LEFT, false, false);
        }
    }

    /** An entry that names this run as its rival was written during it, and so by no earlier life of this host. */
    private boolean isChallenge(Ledger.Entry other) {
        return other.rival() == station.instance && other.status() == Ledger.Status.PRESENT;
    }

    /**
     * Any relay can make up a challenge, so under an authority only a signed one counts. A host signs its reply to a
     * challenge, and so a true namesake comes to sign too.
     */
    private boolean yieldsTo(Ledger.Entry other, boolean established) {
        boolean weaker = other.established() == established ? other.instance() < station.instance : other.established();
        return isChallenge(other) && weaker && (!station.notary.certified() || other.isSigned(station.notary));
    }

    private void write(Ledger.Status status, boolean established, boolean founder) {
        Ledger.Entry held = ledger.entry(station.self.name());
        long version = held == null ? 0 : Serial.next(held.version());
        long rival = held == null || held.instance() == station.instance ? 0 : held.instance();
        Ledger.Entry entry = new Ledger.Entry(
                station.self, version, status, station.instance, rival, established, founder, new byte[0]);
        written = held != null && isChallenge(held) ? entry.signed(station.notary) : entry;
        ledger.enter(written);
    }
}
