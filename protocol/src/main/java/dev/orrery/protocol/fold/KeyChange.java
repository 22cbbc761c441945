package dev.orrery.protocol.fold;

import dev.orrery.protocol.link.ClusterKey;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A cluster key's installation or removal, or the choice of the one to speak with. */
public final class KeyChange extends Entry {
    /** The order is part of the format. */
    enum Action {
        INSTALL,
        USE,
        /** It takes the place of the key's installation whatever their stamps, and is kept for ever. */
        REMOVE
    }

    static final String IN_USE = ":use";

    private final Action action;
    private final long keyId;
    private final @Nullable ClusterKey key;

    private KeyChange(Action action, long keyId, @Nullable ClusterKey key, Origin origin) {
        super(
                Kind.KEY_CHANGE,
                action == Action.USE ? IN_USE : nameOf(keyId),
                new ByteWriter().varint(action.ordinal()).fixed64(keyId).text(key == null ? "" : key.encode()),
                origin);
        this.action = action;
        this.keyId = keyId;
        this.key = key;
    }

    public static KeyChange install(ClusterKey key, long stamp, long issuer) {
        return new KeyChange(Action.INSTALL, key.id(), key, new Origin(stamp, issuer));
    }

    public static KeyChange use(long keyId, long stamp, long issuer) {
        return new KeyChange(Action.USE, keyId, null, new Origin(stamp, issuer));
    }

    public static KeyChange remove(long keyId, long stamp, long issuer) {
        return new KeyChange(Action.REMOVE, keyId, null, new Origin(stamp, issuer));
    }

    static String nameOf(long keyId) {
        return ":key:" + keyId;
    }

    Action action() {
        return action;
    }

    long keyId() {
        return keyId;
    }

    /** Present for an installation. */
    Optional<ClusterKey> key() {
        return Optional.ofNullable(key);
    }

    @Override
    boolean supersedes(Entry held) {
        if (held instanceof KeyChange other && other.action != action) {
            return action == Action.REMOVE;
        }
        return super.supersedes(held);
    }

    static KeyChange read(ByteReader in, Origin origin) {
        Action action = in.oneOf(List.of(Action.values()));
        long keyId = in.fixed64();
        String text = in.text();
        try {
            ClusterKey key = action == Action.INSTALL ? ClusterKey.parse(text) : null;
            return new KeyChange(action, key == null ? keyId : key.id(), key, origin);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("an installed key is not a cluster key");
        }
    }
}
