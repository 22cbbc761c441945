package dev.orrery.protocol;

import java.util.List;

/**
 * What became of a message.
 *
 * @param receivers the hosts whose handler took it, by name
 * @param missing hosts or whole zones, believed alive, that may not have got it
 * @param failed how many hosts that it was meant for have vanished
 */
public record Delivery(List<String> receivers, List<String> missing, long failed) {}
