package dev.orrery.protocol.overlay;

import dev.orrery.api.Member;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;

/** The bytes of one record in a list of members. */
public final class MemberCodec {
    private MemberCodec() {}

    public static byte[] encode(Member member) {
        return new ByteWriter()
                .text(member.name())
                .text(member.address())
                .varint(member.status().ordinal())
                .varint(member.hosts())
                .list(member.neighbors(), (neighbor, to) -> to.text(neighbor))
                .toByteArray();
    }

    public static Member read(ByteReader in) {
        return new Member(
                in.text(),
                in.text(),
                in.oneOf(List.of(Member.Status.values())),
                in.varint(),
                in.list(ByteReader::text));
    }
}
