package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.protocol.OrreryException;
import java.util.List;

/** What the process that serves the API can do for its clients, beyond what its agent does. */
public interface Operator {
    /** For a process that has no settings of its own. */
    Operator NONE = new Operator() {};

    /** @param changed the keys of the options whose new values are now in use */
    record Reloaded(List<String> changed, List<String> warnings) {}

    default Reloaded reload() {
        throw new OrreryException(BAD_INPUT, "only `orrery agent` has settings to reload");
    }
}
