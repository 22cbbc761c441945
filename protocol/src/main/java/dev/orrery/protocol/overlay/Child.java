package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.List;

/** One row of {@code FROM children}, before its standing queries are finished. */
public record Child(String name, boolean isHost, long members, long failed, List<String> representatives, Cells cells) {
    public void write(ByteWriter out) {
        out.text(name).bool(isHost).varint(members).varint(failed).list(representatives, (host, to) -> to.text(host));
        cells.write(out);
    }

    public static Child read(ByteReader in) {
        return new Child(in.text(), in.bool(), in.varint(), in.varint(), in.list(ByteReader::text), Cells.read(in));
    }
}
