package dev.orrery.protocol;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Tally;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lists the cluster's hosts, and forgets those that have failed or left. */
record Members(Fabric fabric) {
    void list(String zone, CompletableFuture<Roster> done) {
        fabric.members(zone, Inquiries.unlessRefused(zone, done, tally -> done.complete(roster(tally))));
    }

    /** @param given a host or a zone, which may end as {@link Member} names lost hosts, in a star */
    void forget(String given, CompletableFuture<Void> done) {
        if (given.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "name the failed host or zone to forget, or / for all");
        }
        String name = Names.zone(given.replaceFirst("/\\*$", "/"));
        fabric.forget(name, tally -> {
            if (!tally.missing().isEmpty()) {
                done.completeExceptionally(new OrreryException(
                        UNAVAILABLE, "no reply from " + Names.few(tally.missing()) + "; try again"));
            } else if (tally.state().length > 0) {
                done.complete(null);
            } else if (tally.hosts() == 0 && tally.failed() > 0) {
                refuseWithinFailedZone(name, done);
            } else {
                done.completeExceptionally(notFailed(name));
            }
        });
    }

    /** A zone that failed whole is only a count, so nobody can tell whether a name was among its hosts. */
    private void refuseWithinFailedZone(String name, CompletableFuture<Void> done) {
        String parent = Names.parent(name);
        fabric.members(parent, Inquiries.unlessRefused(parent, done, tally -> {
            List<Member> members = roster(tally).members();
            if (members.size() != 1 || !members.get(0).address().isEmpty()) {
                throw notFailed(name);
            }
            String zone = members.get(0).name();
            throw new OrreryException(
                    CONFLICT,
                    "every host of " + zone + " has failed, and only their number is known, so " + name
                            + " cannot be forgotten alone; forget " + zone + " to drop them all");
        }));
    }

    private static OrreryException notFailed(String name) {
        return new OrreryException(
                NOT_FOUND,
                "no failed host is named " + name + " or lies in a zone of that name;"
                        + " `orrery members --status failed` lists them");
    }

    private static Roster roster(Tally tally) {
        List<Member> all = tally.records(Member::read).stream()
                .sorted(Comparator.comparing(Member::name))
                .toList();
        return new Roster(
                all.stream()
                        .filter(member -> member.status() != Member.Status.LEFT)
                        .toList(),
                tally.missing().stream().distinct().sorted().toList(),
                all.stream()
                        .filter(member -> member.status() == Member.Status.LEFT)
                        .toList());
    }
}
