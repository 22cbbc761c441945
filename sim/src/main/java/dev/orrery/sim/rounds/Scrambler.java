package dev.orrery.sim.rounds;

import static java.util.Objects.requireNonNull;

import dev.orrery.fields.Candidate;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.internal.RecordShape;
import dev.orrery.sim.topology.Topology;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes up a value of the same type as another: numbers of any size up to a limit, ids of real nodes and of ghosts that
 * beat them all, and records, lists and optionals of such. Values of other types stay as they are.
 */
final class Scrambler {
    private static final int GHOSTS = 100;
    private static final int MAX_ITEMS = 40;
    private static final int MAX_DEPTH = 8;

    private final Topology topology;
    private final NodeId smallest;
    private final double magnitude;
    private final SplittableRandom random;

    Scrambler(Topology topology, double magnitude, long seed) {
        this.topology = topology;
        this.magnitude = magnitude;
        random = new SplittableRandom(seed);
        smallest = IntStream.range(0, topology.size())
                .mapToObj(topology::id)
                .min(Comparator.naturalOrder())
                .orElseThrow();
    }

    Object scramble(Object value) {
        return requireNonNull(make(value.getClass(), value, 0));
    }

    /** A value of the declared type, or failing that of the example's; null if there is no telling what to make. */
    private @Nullable Object make(Type declared, @Nullable Object example, int depth) {
        Type raw = declared instanceof ParameterizedType generic ? generic.getRawType() : declared;
        Class<?> type = example != null ? example.getClass() : raw instanceof Class<?> known ? known : Object.class;
        Type item = declared instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        if (depth > MAX_DEPTH) {
            return example;
        } else if (type == NodeId.class) {
            return id();
        } else if (type == Candidate.class) {
            // Mostly the true priority, so that real nodes are impersonated as well as invented.
            double priority = example instanceof Candidate real ? real.priority() : 0;
            return new Candidate(random.nextInt(4) == 0 ? number() : priority, id());
        } else if (List.class.isAssignableFrom(type)) {
            return items(item, example instanceof List<?> list ? list : List.of(), random.nextInt(MAX_ITEMS), depth);
        } else if (type == Optional.class) {
            List<?> present =
                    example instanceof Optional<?> optional ? optional.stream().toList() : List.of();
            return items(item, present, random.nextInt(2), depth).stream().findFirst();
        }
        return type.isRecord() ? record(type, example, depth) : scalar(type, example);
    }

    private List<Object> items(Type type, List<?> examples, int count, int depth) {
        List<Object> items = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Object item = make(type, examples.isEmpty() ? null : examples.get(i % examples.size()), depth + 1);
            if (item != null) {
                items.add(item);
            }
        }
        return List.copyOf(items);
    }

    private @Nullable Object record(Class<?> type, @Nullable Object example, int depth) {
        RecordShape shape = RecordShape.of(type);
        try {
            return shape.build(part -> {
                Object made = make(part.getGenericType(), example == null ? null : shape.get(example, part), depth + 1);
                if (made == null) {
                    throw new IllegalArgumentException("no value for " + part);
                }
                return made;
            });
        } catch (IllegalArgumentException e) {
            // A state that the record refuses is one that the program cannot be in.
            return example;
        }
    }

    private @Nullable Object scalar(Class<?> type, @Nullable Object example) {
        if (type == Boolean.class || type == boolean.class) {
            return random.nextBoolean();
        } else if (type == Integer.class || type == int.class) {
            return (int) number();
        } else if (type == Long.class || type == long.class) {
            return (long) number();
        } else if (type == Double.class || type == double.class) {
            return number();
        }
        return type.isEnum() ? type.getEnumConstants()[random.nextInt(type.getEnumConstants().length)] : example;
    }

    /** Each order of magnitude is as likely as the next, the limit itself is common, and one in eight is negative. */
    private double number() {
        double size = random.nextInt(8) == 0 ? magnitude : StrictMath.pow(1 + magnitude, random.nextDouble()) - 1;
        return random.nextInt(8) == 0 ? -size : size;
    }

    private NodeId id() {
        return switch (random.nextInt(4)) {
            case 0 -> smallest;
            case 1 -> topology.id(random.nextInt(topology.size()));
            default -> {
                int ghost = 1 + random.nextInt(GHOSTS);
                yield new NodeId(smallest.number() - ghost, "ghost-" + ghost);
            }
        };
    }
}
