package dev.orrery.api;

import java.util.List;

/**
 * The outcome of publishing a message.
 *
 * @param receivers the hosts whose handler took it, by name
 */
public record Delivery(List<String> receivers, Coverage coverage) implements Covered {}
