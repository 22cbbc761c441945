package dev.orrery.coordination.calls;

import java.util.List;

/**
 * What came of a call.
 *
 * @param replies one for each host that matched, by name
 * @param hosts how many hosts tested the condition
 * @param missing hosts or whole zones, believed alive, that may or may not have run the handler
 * @param failed how many hosts have vanished
 */
public record CallResult(List<CallReply> replies, long hosts, List<String> missing, long failed) {}
