package dev.orrery.fields;

/**
 * An input that differs from node to node. Whatever runs the program sets it, with {@link Device#set}.
 *
 * @param fallback what a node reads until the sensor is set
 */
public record Sensor<T>(String name, T fallback) {}
