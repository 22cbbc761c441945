package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A host, and the address that it advertises. */
public final class Contact {
    private final String name;
    private final Address address;
    private final long rank;

    public Contact(String name, Address address) {
        this.name = name;
        this.address = address;
        this.rank = Hashes.of(name + "/rank");
    }

    public String name() {
        return name;
    }

    public Address address() {
        return address;
    }

    /** A hash of its name, for choosing among hosts alike everywhere and evenly. */
    public long rank() {
        return rank;
    }

    public void write(ByteWriter out) {
        address.write(out.text(name));
    }

    public static Contact read(ByteReader in) {
        return new Contact(Names.readHost(in), Address.read(in));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Contact that
                && rank == that.rank
                && name.equals(that.name)
                && address.equals(that.address);
    }

    @Override
    public int hashCode() {
        return Long.hashCode(rank);
    }

    @Override
    public String toString() {
        return name + " at " + address;
    }
}
