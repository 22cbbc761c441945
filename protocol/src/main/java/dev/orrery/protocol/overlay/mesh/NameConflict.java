package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.KnownHost.Status;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Keeps this host's own entry in the member list true, and detects another live host with the same name. */
final class NameConflict {

    private final NodeContext context;
    private final MemberList members;
    private MemberList.@Nullable Entry written;

    private String problem = "";

    NameConflict(NodeContext context, MemberList members) {
        this.context = context;
        this.members = members;
    }

    /** Why this host last gave up its name; empty if it never has. */
    String problem() {
        return problem;
    }

    /**
     * Rewrites this host's entry if it is wrong. Returns false if this host must give up its name instead.
     *
     * @param established whether this host has been in a complete tree
     * @param mayFound whether it may call itself the founder of a mesh
     */
    boolean claimName(boolean established, BooleanSupplier mayFound) {
        MemberList.Entry held = members.entry(context.self.name());
        if (held != null && held.equals(written) && held.host().equals(context.self)) {
            if (!members.hasFounder() && mayFound.getAsBoolean()) {
                write(Status.PRESENT, established, true);
            }
        } else if (held != null && written != null && yieldsTo(held, established)) {
            written = null;
            problem = "the name " + context.self.name() + " is taken by the agent at "
                    + held.host().address() + "; give this one another --name";
            context.log.warn("name", problem);
        } else {
            write(Status.PRESENT, established, mayFound.getAsBoolean());
        }
        return written != null;
    }

    void markLeft() {
        if (written != null) {
            write(Status.LEFT, false, false);
        }
    }

    /** An entry that names this run as its rival was written during this run, so not by an earlier run of this host. */
    private boolean isChallenge(MemberList.Entry other) {
        return other.rival() == context.instance && other.status() == Status.PRESENT;
    }

    /**
     * Any relay can forge a challenge, so under an authority only a signed one counts. A host signs its reply to any
     * challenge, so a real second holder of the name soon signs too.
     */
    private boolean yieldsTo(MemberList.Entry other, boolean established) {
        boolean weaker = other.established() == established ? other.instance() < context.instance : other.established();
        return isChallenge(other) && weaker && (!context.signer.certified() || other.isSigned(context.signer));
    }

    private void write(Status status, boolean established, boolean founder) {
        MemberList.Entry held = members.entry(context.self.name());
        long version = held == null ? 0 : SerialNumbers.next(held.version());
        long rival = held == null || held.instance() == context.instance ? 0 : held.instance();
        MemberList.Entry entry = new MemberList.Entry(
                context.self, version, status, context.instance, rival, established, founder, new byte[0]);
        written = held != null && isChallenge(held) ? entry.signed(context.signer) : entry;
        members.put(written);
    }
}
