package dev.orrery.daemon.settings;

import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The files in a data directory through which client commands find its agent. */
public record ApiFiles(Path directory) {
    public static final int DEFAULT_PORT = 7461;
    public static final String DIRECTORY_HELP =
            "The agent's data directory (default: $ORRERY_DATA_DIR, or orrery in the user's state directory).";

    /** Uses the directory that the flag names, or else ORRERY_DATA_DIR, or else the user's state directory. */
    public static ApiFiles locate(@Nullable Path flag, Map<String, String> environment) {
        if (flag != null) {
            return new ApiFiles(flag);
        }
        String named = environment.getOrDefault("ORRERY_DATA_DIR", "");
        if (!named.isEmpty()) {
            return new ApiFiles(Path.of(named));
        }
        Path state = Path.of(environment.getOrDefault("XDG_STATE_HOME", ""));
        if (!state.isAbsolute()) {
            String home = environment.getOrDefault("HOME", "");
            state = Path.of(home.isEmpty() ? System.getProperty("user.home") : home, ".local", "state");
        }
        return new ApiFiles(state.resolve("orrery"));
    }

    public Path address() {
        return directory.resolve("api.addr");
    }

    public Path token() {
        return directory.resolve("api.token");
    }
}
