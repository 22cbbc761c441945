package dev.orrery.coordination.locks.wire;

import static dev.orrery.protocol.OrreryException.Kind.CONFLICT;

import dev.orrery.coordination.locks.HeldLock;
import dev.orrery.coordination.locks.VoterStatus;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;

/** What a voter says. */
public sealed interface Outcome {
    void write(ByteWriter out);

    static Outcome read(ByteReader in) {
        return switch (in.u8()) {
            case 0 -> new Done();
            case 1 -> new Place(in.varint(), in.varint(), in.bool(), in.text());
            case 2 -> new Turn(in.fixed64(), in.varint());
            case 3 -> new Gone();
            case 4 -> new Refused(in.oneOf(List.of(OrreryException.Kind.values())), in.text());
            case 5 -> new Page(in.list(HeldLock::read), in.bool());
            case 6 -> new Working(in.text(), in.fixed64());
            case 7 ->
                new Standing(
                        in.oneOf(List.of(VoterStatus.Role.values())), in.text(), in.list(Names::readHost), in.text());
            case 8 -> new Stale();
            default -> throw new MalformedException("unknown reply about a lock");
        };
    }

    record Done() implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(0);
        }
    }

    /** The claim was made or renewed. */
    record Place(long fence, long ttlMillis, boolean held, String holder) implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(1).varint(fence).varint(ttlMillis).bool(held).text(holder);
        }
    }

    /** Sent unasked: a claim that waited now holds its lock. This does not renew it. */
    record Turn(long id, long fence) implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(2).fixed64(id).varint(fence);
        }
    }

    /** The claim has expired or been released. */
    record Gone() implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(3);
        }
    }

    /** The request may be a late copy, so it did nothing. Make a new one, which will have seen this reply. */
    record Stale() implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(8);
        }
    }

    record Refused(OrreryException.Kind kind, String message) implements Outcome {
        public static Refused held(String lock, String holder) {
            return new Refused(CONFLICT, "the lock " + lock + " is held by " + holder);
        }

        public OrreryException toException() {
            return new OrreryException(kind, message);
        }

        @Override
        public void write(ByteWriter out) {
            out.u8(4).varint(kind.ordinal()).text(message);
        }
    }

    record Page(List<HeldLock> locks, boolean more) implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(5).list(locks, HeldLock::write).bool(more);
        }
    }

    /** Not done yet, for this reason: ask again, and repeat the challenge. */
    record Working(String reason, long challenge) implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(6).text(reason).fixed64(challenge);
        }
    }

    /** The answer to a probe, and to anything that only a leader can do. The leader and the problem may be empty. */
    record Standing(VoterStatus.Role role, String leader, List<String> voters, String problem) implements Outcome {
        @Override
        public void write(ByteWriter out) {
            out.u8(7).varint(role.ordinal()).text(leader);
            out.list(voters, (voter, to) -> to.text(voter)).text(problem);
        }
    }
}
