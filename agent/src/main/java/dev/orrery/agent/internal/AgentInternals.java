package dev.orrery.agent.internal;

import dev.orrery.agent.Agent;
import dev.orrery.agent.AgentBuilder;
import dev.orrery.agent.internal.diagnostics.Doctor;
import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.agent.internal.runtime.AgentSettings;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives Orrery's own server and command line what an {@link Agent} hides from users. It reads private fields, so that the
 * public classes need no method whose signature has an internal type.
 */
public final class AgentInternals {
    private static final VarHandle RUNTIME = field(Agent.class, "runtime", AgentRuntime.class);
    private static final VarHandle SETTINGS = field(AgentBuilder.class, "settings", AgentSettings.class);

    private AgentInternals() {}

    public static AgentRuntime of(Agent agent) {
        return (AgentRuntime) RUNTIME.get(agent);
    }

    public static AgentSettings of(AgentBuilder builder) {
        return (AgentSettings) SETTINGS.get(builder);
    }

    /** See {@link AgentRuntime#reloadKeys}. */
    public static boolean reloadKeys(AgentBuilder builder, Agent running) {
        return of(running).reloadKeys(of(builder));
    }

    /** See {@link Doctor#diagnose}. */
    public static List<Finding> diagnose(AgentBuilder builder, @Nullable Agent running) {
        return Doctor.diagnose(of(builder), running == null ? null : of(running));
    }

    private static VarHandle field(Class<?> owner, String name, Class<?> type) {
        try {
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup()).findVarHandle(owner, name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(owner + " has no field " + name, e);
        }
    }
}
