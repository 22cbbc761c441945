package dev.orrery.coordination.locks.wire;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;

import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.coordination.codes.ApiCodes;
import java.util.List;

/** What a voter says. */
public sealed interface LockOutcome {
    void write(ByteWriter out);

    static LockOutcome read(ByteReader in) {
        return switch (in.u8()) {
            case 0 -> new Done();
            case 1 -> new Place(in.varint(), in.varint(), in.bool(), in.text());
            case 2 -> new Turn(in.fixed64(), in.varint());
            case 3 -> new Gone();
            case 4 -> new Refused(ApiCodes.ERROR.read(in), in.text());
            case 5 ->
                new Page(
                        in.list(from -> new HeldLock(from.text(), from.text(), from.varint(), from.varint())),
                        in.bool());
            case 6 -> new Working(in.text(), in.fixed64());
            case 7 -> new Status(ApiCodes.ROLE.read(in), in.text(), in.list(Names::readHost), in.text());
            case 8 -> new Stale();
            default ->
                new Refused(
                        OrreryException.Kind.UNAVAILABLE,
                        "the voters gave an answer that this version does not know: upgrade this agent");
        };
    }

    record Done() implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(0);
        }
    }

    /** The claim was made or renewed. */
    record Place(long fence, long ttlMillis, boolean held, String holder) implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(1).varint(fence).varint(ttlMillis).bool(held).text(holder);
        }
    }

    /** Sent unasked: a claim that waited now holds its lock. This does not renew it. */
    record Turn(long id, long fence) implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(2).fixed64(id).varint(fence);
        }
    }

    /** The claim has expired or been released. */
    record Gone() implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(3);
        }
    }

    /** The request may be a late copy, so it did nothing. Make a new one, which will have seen this reply. */
    record Stale() implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(8);
        }
    }

    record Refused(OrreryException.Kind kind, String message) implements LockOutcome {
        public static Refused held(String lock, String holder) {
            return new Refused(CONFLICT, "the lock " + lock + " is held by " + holder);
        }

        public OrreryException toException() {
            return new OrreryException(kind, message);
        }

        @Override
        public void write(ByteWriter out) {
            ApiCodes.ERROR.write(kind, out.u8(4)).text(message);
        }
    }

    record Page(List<HeldLock> locks, boolean more) implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(5)
                    .list(
                            locks,
                            (lock, to) -> to.text(lock.name())
                                    .text(lock.holder())
                                    .varint(lock.fence())
                                    .varint(lock.waiting()))
                    .bool(more);
        }
    }

    /** Not done yet, for this reason: ask again, and repeat the challenge. */
    record Working(String reason, long challenge) implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(6).text(reason).fixed64(challenge);
        }
    }

    /** The answer to a probe, and to anything that only a leader can do. The leader and the problem may be empty. */
    record Status(VoterStatus.Role role, String leader, List<String> voters, String problem) implements LockOutcome {
        @Override
        public void write(ByteWriter out) {
            ApiCodes.ROLE.write(role, out.u8(7)).text(leader);
            out.list(voters, (voter, to) -> to.text(voter)).text(problem);
        }
    }
}
