package dev.orrery.fields;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** One node's run of a program. It does no I/O and reads no clock, and only one thread at a time may use it. */
public final class Device<R> {
    private static final Object[] NOTHING = {};

    private final Engine<R> engine;
    private Export export;
    private Map<String, Object> readings = Map.of();
    private double lastRoundSeconds = Double.NaN;

    Device(Engine<R> engine, NodeId id) {
        this.engine = engine;
        this.export = new Export(id, NOTHING);
    }

    /** Sets what the program reads from a sensor from the next round on. */
    public <T> void set(Sensor<T> sensor, T value) {
        Map<String, Object> changed = new HashMap<>(readings);
        changed.put(sensor.name(), value);
        readings = Map.copyOf(changed);
    }

    /**
     * Runs a round because a period has passed. If the program throws, the device stays as it was.
     *
     * @param nowSeconds the time on any clock that never goes back
     */
    public R run(Inbox inbox, double nowSeconds) {
        return run(inbox, nowSeconds, false);
    }

    /** Runs an extra round, between those of {@link #run}, because a neighbour or a sensor has news. */
    public R react(Inbox inbox, double nowSeconds) {
        return run(inbox, nowSeconds, true);
    }

    private R run(Inbox inbox, double nowSeconds, boolean wokenByNews) {
        double elapsedSeconds = Double.isNaN(lastRoundSeconds) ? 0 : nowSeconds - lastRoundSeconds;
        Round round = new Round(this, inbox, elapsedSeconds, wokenByNews);
        R result = engine.program().run(round);
        export = round.finish();
        lastRoundSeconds = nowSeconds;
        return result;
    }

    /** Forgets all but the sensors' readings, as a restart would. */
    public void reset() {
        export = new Export(export.sender(), NOTHING);
        lastRoundSeconds = Double.NaN;
    }

    /** What the last round left for the neighbours. */
    public Export export() {
        return export;
    }

    /** Replaces each value that the last round left, to test that a program recovers from any state. */
    public void corrupt(UnaryOperator<Object> replace) {
        Object[] values = new Object[export.slots()];
        for (int slot : engine.layout().filledSlots(export)) {
            values[slot] = replace.apply(requireNonNull(export.at(slot)));
        }
        export = new Export(export.sender(), values);
    }

    Engine<R> engine() {
        return engine;
    }

    @SuppressWarnings("unchecked") // set checked the type.
    <T> T read(Sensor<T> sensor) {
        return (T) readings.getOrDefault(sensor.name(), sensor.fallback());
    }
}
