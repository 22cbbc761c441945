package dev.orrery.protocol.host;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.Names;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Signer;
import org.jspecify.annotations.Nullable;

/** A host, and the address that it advertises. Under an authority, the host has signed the two. */
public final class Contact {
    private static final String PURPOSE = "contact";
    private static final byte[] UNSIGNED = {};

    private final String name;
    private final Address address;
    private final long rank;
    private final byte[] proof;
    private boolean foundSigned;

    public Contact(String name, Address address) {
        this(name, address, UNSIGNED);
    }

    private Contact(String name, Address address, byte[] proof) {
        this.proof = proof.length == 0 ? UNSIGNED : proof;
        this.name = name;
        this.address = address;
        this.rank = Hashes.of(name + "/rank");
    }

    public static Contact signed(String name, Address address, Signer signer) {
        return new Contact(name, address, signer.sign(PURPOSE, statement(name, address)));
    }

    /** Whether the host, revoked since or not, signed this. */
    public boolean isSigned(Signer verifier) {
        if (!foundSigned) {
            Certificate signer = verifier.signer(PURPOSE, statement(name, address), proof);
            foundSigned = signer != null && Signer.isOf(signer, name);
        }
        return foundSigned;
    }

    private static byte[] statement(String name, Address address) {
        ByteWriter out = new ByteWriter().text(name);
        address.write(out);
        return out.toByteArray();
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
        out.bytes(proof);
    }

    public static Contact read(ByteReader in) {
        return new Contact(Names.readHost(in), Address.read(in), in.bytes());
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
