package dev.orrery.protocol.overlay;

import dev.orrery.api.Member;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import java.util.Map;

/** The bytes of one record in a list of members. */
public final class MemberCodec {
    private static final EnumCodes<Member.Status> STATUSES =
            new EnumCodes<>(Map.of(0, Member.Status.ALIVE, 1, Member.Status.FAILED, 2, Member.Status.LEFT));

    private MemberCodec() {}

    public static byte[] encode(Member member) {
        return new ByteWriter()
                .text(member.name())
                .text(member.address())
                .varint(STATUSES.code(member.status()))
                .varint(member.hosts())
                .list(member.neighbors(), (neighbor, to) -> to.text(neighbor))
                .toByteArray();
    }

    public static Member read(ByteReader in) {
        return new Member(in.text(), in.text(), STATUSES.read(in), in.varint(), in.list(ByteReader::text));
    }
}
