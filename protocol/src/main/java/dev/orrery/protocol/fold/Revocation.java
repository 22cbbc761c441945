package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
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
 * that certificate that are to stand; any other is void, since whoever has the key can give an entry any stamp.
 */
public final class Revocation extends Entry {
    private final Notary.Ban ban;
    private final String subject;
    private final Set<Fingerprint> upheld;

    private Revocation(Notary.Ban ban, String subject, List<Fingerprint> upheld, Origin origin) {
        super(Kind.REVOCATION, nameOf(ban), body(ban, subject, upheld), origin);
        this.ban = ban;
        this.subject = subject;
        this.upheld = Set.copyOf(upheld);
    }

    /** Signed, and ready for any agent to spread. */
    public static Entry of(Identity authority, Certificate certificate, List<Fingerprint> upheld) {
        Notary.Ban ban = new Notary.Ban(authority.certificate().fingerprint(), certificate.fingerprint());
        Revocation revocation = new Revocation(ban, certificate.name(), upheld, new Origin(0, 0));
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

    private static ByteWriter body(Notary.Ban ban, String subject, List<Fingerprint> upheld) {
        ByteWriter out = new ByteWriter();
        ban.authority().write(out);
        ban.certificate().write(out);
        return out.text(subject).list(upheld, Fingerprint::write);
    }

    static Revocation read(ByteReader in, Origin origin) {
        Notary.Ban ban = new Notary.Ban(Fingerprint.read(in), Fingerprint.read(in));
        return new Revocation(ban, Names.readZone(in), in.list(Fingerprint::read), origin);
    }
}
