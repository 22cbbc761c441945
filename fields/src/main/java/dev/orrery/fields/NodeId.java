package dev.orrery.fields;

/**
 * A node's name. Ids order by {@code number} and then by {@code name}, so that numbered nodes compare as numbers and
 * named nodes as text.
 */
public record NodeId(long number, String name) implements Comparable<NodeId> {
    public static NodeId of(String name) {
        return new NodeId(0, name);
    }

    public static NodeId of(long number) {
        return new NodeId(number, Long.toString(number));
    }

    @Override
    public int compareTo(NodeId other) {
        return number == other.number ? compareNames(other) : Long.compare(number, other.number);
    }

    @SuppressWarnings("ReferenceEquality") // Neighbours mostly agree on one object, and then no text need be read.
    private int compareNames(NodeId other) {
        return this == other ? 0 : name.compareTo(other.name);
    }

    @Override
    public String toString() {
        return name;
    }
}
