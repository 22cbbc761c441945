package dev.orrery.protocol.transport;

/**
 * The far end of a channel.
 *
 * @param name under an authority, what its certificate says
 * @param instance a random number that tells one run of an agent from the next
 * @param address where its packets come from, which need not be the address that it advertises
 */
public record Peer(String name, long instance, Address address) {}
