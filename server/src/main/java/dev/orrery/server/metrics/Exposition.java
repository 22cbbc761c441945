package dev.orrery.server.metrics;

import dev.orrery.base.MemoryMeter;
import java.util.ArrayList;
import java.util.List;

/** A page of metrics. Samples may be added in any order; each family's are written together, as the format requires. */
public final class Exposition {
    public static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

    /** A sample is copied into builders that double as they grow, and into the page. */
    private static final long COPIES = 5;

    private static final int VALUE_CHARS = 16;

    private final List<Family> families = new ArrayList<>();

    /** The samples of one name. */
    static final class Family {
        private final String name;
        private final String head;
        private final StringBuilder samples = new StringBuilder();

        private Family(String name, String type, String help) {
            this.name = name;
            this.head = "# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n";
        }

        void add(Number value) {
            add("", value);
        }

        /** The labels are from {@link #label}, with commas between them. */
        void add(CharSequence labels, Number value) {
            MemoryMeter.charge(COPIES * (name.length() + labels.length() + VALUE_CHARS));
            samples.append(name);
            if (!labels.isEmpty()) {
                samples.append('{').append(labels).append('}');
            }
            String infinity = value.doubleValue() > 0 ? "+Inf" : "-Inf";
            samples.append(' ')
                    .append(Double.isInfinite(value.doubleValue()) ? infinity : value)
                    .append('\n');
        }
    }

    Exposition() {}

    Family gauge(String name, String help) {
        return add(new Family(name, "gauge", help));
    }

    Family counter(String name, String help) {
        return add(new Family(name, "counter", help));
    }

    static String label(String name, String value) {
        return name + "=\"" + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + "\"";
    }

    /** Adds the samples of a page that has the same families. */
    void addAll(Exposition other) {
        for (int i = 0; i < families.size(); i++) {
            families.get(i).samples.append(other.families.get(i).samples);
        }
    }

    /** The page, without its final line end. */
    String text() {
        StringBuilder text = new StringBuilder();
        families.stream()
                .filter(family -> !family.samples.isEmpty())
                .forEach(family -> text.append(family.head).append(family.samples));
        text.setLength(Math.max(0, text.length() - 1));
        return text.toString();
    }

    private Family add(Family family) {
        families.add(family);
        return family;
    }
}
