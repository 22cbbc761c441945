package dev.orrery.server.runtime;

import java.util.Objects;

/** Which release this is. */
public final class Release {
    private Release() {}

    public static String current() {
        return Objects.requireNonNullElse(Release.class.getPackage().getImplementationVersion(), "(not packaged)");
    }
}
