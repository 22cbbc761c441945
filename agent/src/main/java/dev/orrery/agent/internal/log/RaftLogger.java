package dev.orrery.agent.internal.log;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Writes MicroRaft's lines to the logger {@code io.microraft} from another thread. See {@link RaftLoader}. */
public final class RaftLogger extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1;
    private static final Logger TARGET = LoggerFactory.getLogger("io.microraft");
    private static final AgentLog LINES = AgentLog.of(TARGET);

    private RaftLogger() {
        name = TARGET.getName();
    }

    /** MicroRaft calls this in place of {@link LoggerFactory#getLogger(Class)}. */
    public static Logger getLogger(Class<?> unused) {
        return new RaftLogger();
    }

    @Override
    public boolean isTraceEnabled() {
        return TARGET.isTraceEnabled();
    }

    @Override
    public boolean isDebugEnabled() {
        return TARGET.isDebugEnabled();
    }

    @Override
    public boolean isInfoEnabled() {
        return TARGET.isInfoEnabled();
    }

    @Override
    public boolean isWarnEnabled() {
        return TARGET.isWarnEnabled();
    }

    @Override
    public boolean isErrorEnabled() {
        return TARGET.isErrorEnabled();
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level, Marker marker, String pattern, Object[] arguments, Throwable cause) {
        LINES.add(new AgentLog.Line(level, MessageFormatter.basicArrayFormat(pattern, arguments), cause));
    }
}
