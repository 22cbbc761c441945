package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.services.Version;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Notary;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;
import java.util.Set;

/**
 * An authority's withdrawal of a certificate that it, or an authority below it, issued. It lists the entries signed under
 * that certificate that are to stand; any other is void, since whoever has the key can make one seem old.
 */
public final class Revocation extends Entry {
    private final Notary.Ban ban;
    private final String subject;
    private final Set<Fingerprint> upheld;
    private final boolean stamped;

    private Revocation(Notary.Ban ban, String subject, List<Fingerprint> upheld, boolean stamped, Source source) {
        super(MapName.CLUSTER, nameOf(ban), Version.permanent(0), source);
        this.ban = ban;
        this.subject = subject;
        this.upheld = Set.copyOf(upheld);
        this.stamped = stamped;
    }

    /** Signed, and ready for any agent to spread. */
    public static Entry of(Identity authority, Certificate certificate, List<Fingerprint> upheld) {
        Notary.Ban ban = new Notary.Ban(authority.certificate().fingerprint(), certificate.fingerprint());
        Entry revocation = of(Kind.REVOCATION, body(ban, certificate.name(), upheld));
        return revocation.proved(authority.sign(PURPOSE, revocation.statement()));
    }

    public static String nameOf(Notary.Ban ban) {
        return ":revoked:" + ban.authority() + ban.certificate();
    }

    public Notary.Ban ban() {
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

    private static ByteWriter body(Notary.Ban ban, String subject, List<Fingerprint> upheld) {
        ByteWriter out = new ByteWriter();
        ban.authority().write(out);
        ban.certificate().write(out);
        return out.text(subject).list(upheld, Fingerprint::write);
    }

    static Revocation read(ByteReader in, Format1.Origin origin, Source source) {
        Notary.Ban ban = new Notary.Ban(Fingerprint.read(in), Fingerprint.read(in));
        return new Revocation(
                ban, Names.readZone(in), in.list(Fingerprint::read), !origin.equals(Format1.Origin.NONE), source);
    }
}
