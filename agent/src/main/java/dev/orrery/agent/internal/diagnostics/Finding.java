package dev.orrery.agent.internal.diagnostics;

/**
 * One result of {@link Doctor#diagnose}.
 *
 * @param subject what was checked, such as {@code seed 10.0.0.5:7460}
 * @param detail what was found and, if it is wrong, what to do
 */
public record Finding(Status status, String subject, String detail) {
    /** A warning is about something that may be intended. */
    public enum Status {
        OK,
        WARNING,
        PROBLEM
    }
}
