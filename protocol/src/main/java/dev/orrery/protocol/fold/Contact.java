package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.link.Address;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/** A host, and the address that it advertises. */
public record Contact(String name, Address address) {
    public void write(ByteWriter out) {
        address.write(out.text(name));
    }

    public static Contact read(ByteReader in) {
        return new Contact(Names.readHost(in), Address.read(in));
    }
}
