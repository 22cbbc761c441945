package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.map.Version;
import dev.orrery.protocol.transport.ClusterKey;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A cluster key's installation or removal, or the choice of the one that starts handshakes. */
public final class KeyChange extends Entry {

    enum Action {
        INSTALL,
        USE,
        /** It takes the place of the key's installation whichever came first, and is kept for ever. */
        REMOVE
    }

    public static final String IN_USE = ":use";
    private static final EnumCodes<Action> ACTIONS =
            new EnumCodes<>(Map.of(0, Action.INSTALL, 1, Action.USE, 2, Action.REMOVE));

    private final Action action;
    private final long keyId;
    private final @Nullable ClusterKey key;

    private KeyChange(Action action, long keyId, @Nullable ClusterKey key, Version version, Source source) {
        super(MapName.CLUSTER, action == Action.USE ? IN_USE : nameOf(keyId), version, source);
        this.action = action;
        this.keyId = keyId;
        this.key = key;
    }

    public static Entry install(ClusterKey key) {
        return of(
                Kind.KEY_CHANGE,
                ACTIONS.write(Action.INSTALL, new ByteWriter())
                        .fixed64(key.id())
                        .text(key.encode()));
    }

    public static Entry use(long keyId, Version version) {
        return of(Kind.KEY_IN_USE, version.write(new ByteWriter().fixed64(keyId)));
    }

    public static Entry remove(long keyId) {
        return of(
                Kind.KEY_CHANGE,
                ACTIONS.write(Action.REMOVE, new ByteWriter()).fixed64(keyId).text(""));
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
    public boolean agreesWith(Entry other) {
        return other instanceof KeyChange that && action == that.action && keyId == that.keyId;
    }

    static KeyChange readUse(ByteReader in, Source source) {
        return new KeyChange(Action.USE, in.fixed64(), null, Version.read(Version.Kind.PUT, in), source);
    }

    /** Only format 1 wrote the choice of a key in this way. */
    static KeyChange read(ByteReader in, Format1.Origin origin, Source source) {
        Action action = ACTIONS.read(in);
        long keyId = in.fixed64();
        String text = in.text();
        Version version = switch (action) {
            case INSTALL -> Version.permanent(0);
            case USE -> Format1.put(IN_USE, origin);
            case REMOVE -> Version.permanent(1);
        };
        try {
            ClusterKey key = action == Action.INSTALL ? ClusterKey.parse(text) : null;
            return new KeyChange(action, key == null ? keyId : key.id(), key, version, source);
        } catch (IllegalArgumentException e) {
            throw new MalformedException("an installed key is not a cluster key");
        }
    }
}
