package dev.orrery.fields;

/** A node that could lead. The natural order puts the best first: the highest priority, then the smallest id. */
public record Candidate(double priority, NodeId id) implements Comparable<Candidate> {
    public Candidate {
        if (Double.isNaN(priority)) {
            throw new IllegalArgumentException("the priority of " + id + " is not a number");
        }
        // Adding zero turns -0.0 into 0.0, so that equals agrees with the order.
        priority += 0.0;
    }

    public boolean beats(Candidate other) {
        return compareTo(other) < 0;
    }

    @Override
    public int compareTo(Candidate other) {
        if (priority == other.priority) {
            return id.compareTo(other.id);
        }
        return priority > other.priority ? -1 : 1;
    }
}
