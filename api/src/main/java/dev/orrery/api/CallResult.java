package dev.orrery.api;

import java.util.List;

/**
 * The outcome of a call.
 *
 * @param replies one for each host that matched, by name
 */
public record CallResult(List<CallReply> replies, Coverage coverage) implements Covered {}
