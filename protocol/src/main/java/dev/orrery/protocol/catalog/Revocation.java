package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Signer;
import java.util.List;
import java.util.Set;

/**
 * An authority's withdrawal of a certificate that it, or an authority below it, issued. It lists the entries signed
 * under that certificate that stay valid. All others are void, since whoever has the key could backdate a new one.
 */
public final class Revocation extends Entry {
    private final Signer.Ban ban;
    private final String subject;
    private final Set<Fingerprint> upheld;
    private final boolean stamped;

    private Revocation(Signer.Ban ban, String subject, List<Fingerprint> upheld, boolean stamped, Source source) {
        super(MapName.CLUSTER, nameOf(ban), Version.permanent(0), source);
        this.ban = ban;
        this.subject = subject;
        this.upheld = Set.copyOf(upheld);
        this.stamped = stamped;
    }

    /** Signed, and ready for any agent to spread. */
    public static Entry of(Identity authority, Certificate certificate, List<Fingerprint> upheld) {
        Signer.Ban ban = new Signer.Ban(authority.certificate().fingerprint(), certificate.fingerprint());
        Entry revocation = of(Kind.REVOCATION, body(ban, certificate.name(), upheld));
        return revocation.proved(authority.sign(PURPOSE, revocation.statement()));
    }

    public static String nameOf(Signer.Ban ban) {
        return ":revoked:" + ban.authority() + ban.certificate();
    }

    public Signer.Ban ban() {
        return ban;
    }

    /** The name in the certificate, for people. */
    public String subject() {
        return subject;
    }

    public boolean upholds(Entry entry) {
        return upheld.contains(entry.fingerprint());
    }

    /** Its layout has room for a stamp, which no honest authority fills. */
    public boolean isStamped() {
        return stamped;
    }

    @Override
    public boolean agreesWith(Entry other) {
        return other instanceof Revocation that && ban.equals(that.ban);
    }

    private static ByteWriter body(Signer.Ban ban, String subject, List<Fingerprint> upheld) {
        ByteWriter out = new ByteWriter();
        ban.authority().write(out);
        ban.certificate().write(out);
        return out.text(subject).list(upheld, Fingerprint::write);
    }

    static Revocation read(ByteReader in, Format1.Origin origin, Source source) {
        Signer.Ban ban = new Signer.Ban(Fingerprint.read(in), Fingerprint.read(in));
        return new Revocation(
                ban, Names.readZone(in), in.list(Fingerprint::read), !origin.equals(Format1.Origin.NONE), source);
    }
}
