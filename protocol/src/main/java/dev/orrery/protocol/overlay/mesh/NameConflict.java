package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** This host's hold on its name: it keeps its own entry in the ledger true, or stands aside for a live namesake. */
final class NameConflict {
    /** How long it stays away before it looks whether the namesake is still there. */
    private static final long ASIDE_MILLIS = 5_000;

    private final NodeContext context;
    private final MemberList memberList;
    private MemberList.@Nullable Entry written;
    private long returnAt = Time.LONG_AGO;
    private String obstacle = "";

    NameConflict(NodeContext context, MemberList memberList) {
        this.context = context;
        this.memberList = memberList;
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
        MemberList.Entry held = memberList.entry(context.self.name());
        if (context.now() < returnAt) {
            return;
        }
        if (held != null && held.equals(written)) {
            if (!memberList.hasFounder() && mayFound.getAsBoolean()) {
                write(MemberList.Status.PRESENT, established, true);
            }
        } else if (held != null && written != null && yieldsTo(held, established)) {
            written = null;
            returnAt = context.now() + ASIDE_MILLIS;
            obstacle = "the name " + context.self.name() + " is taken by the agent at "
                    + held.host().address() + "; give this one another --name";
            context.log.warn("name", obstacle);
        } else {
            write(MemberList.Status.PRESENT, established, mayFound.getAsBoolean());
        }
    }

    void renounce() {
        if (written != null) {
            write(MemberList.Status.LEFT, false, false);
        }
    }

    /** An entry that names this run as its rival was written during it, and so by no earlier life of this host. */
    private boolean isChallenge(MemberList.Entry other) {
        return other.rival() == context.instance && other.status() == MemberList.Status.PRESENT;
    }

    /**
     * Any relay can make up a challenge, so under an authority only a signed one counts. A host signs its reply to a
     * challenge, and so a true namesake comes to sign too.
     */
    private boolean yieldsTo(MemberList.Entry other, boolean established) {
        boolean weaker = other.established() == established ? other.instance() < context.instance : other.established();
        return isChallenge(other) && weaker && (!context.signer.certified() || other.isSigned(context.signer));
    }

    private void write(MemberList.Status status, boolean established, boolean founder) {
        MemberList.Entry held = memberList.entry(context.self.name());
        long version = held == null ? 0 : SerialNumbers.next(held.version());
        long rival = held == null || held.instance() == context.instance ? 0 : held.instance();
        MemberList.Entry entry = new MemberList.Entry(
                context.self, version, status, context.instance, rival, established, founder, new byte[0]);
        written = held != null && isChallenge(held) ? entry.signed(context.signer) : entry;
        memberList.enter(written);
    }
}
