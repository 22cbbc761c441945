package dev.orrery.api;

import java.util.Locale;

/** What a certificate allows. The order is part of the format. */
public enum Role {
    /** To be the host that it names. */
    HOST,
    /** That, and to install queries and change keys. Only an authority over the whole fleet issues one. */
    ADMIN,
    /** To issue and revoke certificates within the zone that it names. */
    AUTHORITY;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
