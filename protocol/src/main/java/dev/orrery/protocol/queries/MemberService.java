package dev.orrery.protocol.queries;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.base.Names;
import dev.orrery.protocol.overlay.MemberCodec;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.Scope;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lists the cluster's hosts, and forgets those that have failed or left. */
public record MemberService(Overlay overlay) {
    public void list(String zone, CompletableFuture<Roster> done) {
        overlay.ask(
                Scope.zone(zone),
                new Request.ListMembers(),
                QueryService.unlessRefused(zone, done, reply -> done.complete(roster(reply))));
    }

    /** @param given a host or a zone, which may end as {@link Member} names lost hosts, in a star */
    public void forget(String given, CompletableFuture<Void> done) {
        if (given.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "name the failed host or zone to forget, or / for all");
        }
        String name = Names.zone(given.replaceFirst("/\\*$", "/"));
        overlay.ask(Scope.zone(name), new Request.Forget(name), reply -> {
            if (!reply.missing().isEmpty()) {
                done.completeExceptionally(new OrreryException(
                        UNAVAILABLE, "no reply from " + Names.few(reply.missing()) + "; try again"));
            } else if (reply.state().length > 0) {
                done.complete(null);
            } else if (reply.hosts() == 0 && reply.failed() > 0) {
                refuseWithinFailedZone(name, done);
            } else {
                done.completeExceptionally(notFailed(name));
            }
        });
    }

    /** A zone that failed whole is only a count, so nobody can tell whether a name was among its hosts. */
    private void refuseWithinFailedZone(String name, CompletableFuture<Void> done) {
        String parent = Names.parent(name);
        overlay.ask(Scope.zone(parent), new Request.ListMembers(), QueryService.unlessRefused(parent, done, reply -> {
            List<Member> members = roster(reply).members();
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

    private static Roster roster(Reply reply) {
        List<Member> all = reply.records(MemberCodec::read).stream()
                .sorted(Comparator.comparing(Member::name))
                .toList();
        return new Roster(
                all.stream()
                        .filter(member -> member.status() != Member.Status.LEFT)
                        .toList(),
                reply.missing().stream().distinct().sorted().toList(),
                all.stream()
                        .filter(member -> member.status() == Member.Status.LEFT)
                        .toList());
    }
}
