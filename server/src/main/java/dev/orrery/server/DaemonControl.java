package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.List;
import java.util.Locale;

/** The operations that the API asks of the daemon rather than of its agent: diagnosing and reloading settings. */
public interface DaemonControl {
    /** For a process that has no settings of its own. */
    DaemonControl NONE = new DaemonControl() {};

    /** @param changed the keys of the options whose new values are now in use */
    record Reloaded(List<String> changed, List<String> warnings) {}

    /** The findings as a table, with {@code healthy} set if none is a problem. */
    static Value.Obj json(List<Finding> findings) {
        List<List<String>> rows = findings.stream()
                .map(finding ->
                        List.of(finding.status().name().toLowerCase(Locale.ROOT), finding.subject(), finding.detail()))
                .toList();
        boolean healthy = findings.stream().noneMatch(finding -> finding.status() == Finding.Status.PROBLEM);
        return Json.merge(Json.table(List.of("status", "subject", "finding"), rows), Json.object("healthy", healthy));
    }

    default List<Finding> diagnose() {
        throw new OrreryException(BAD_INPUT, "only `orrery agent` has settings to examine");
    }

    default Reloaded reload() {
        throw new OrreryException(BAD_INPUT, "only `orrery agent` has settings to reload");
    }
}
