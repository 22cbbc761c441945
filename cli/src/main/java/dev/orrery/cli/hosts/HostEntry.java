package dev.orrery.cli.hosts;

import dev.orrery.api.Value;
import java.util.Map;

/** A host to run or simulate. Its name and its attributes' names are in their normal form, and no value is NULL. */
public record HostEntry(String name, Map<String, Value> attributes) {}
