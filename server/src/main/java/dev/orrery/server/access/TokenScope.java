package dev.orrery.server.access;

import static java.nio.file.StandardOpenOption.READ;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What a token allows. Each scope includes those before it. */
public enum TokenScope {
    /** What anyone may do, with no token. */
    NONE,
    METRICS,
    READ,
    ADMIN;

    /** A token's scope by its name, in any case. */
    public static Optional<TokenScope> named(String name) {
        return Stream.of(METRICS, READ, ADMIN)
                .filter(scope -> scope.name().equalsIgnoreCase(name))
                .findFirst();
    }

    public boolean includes(TokenScope other) {
        return compareTo(other) >= 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
