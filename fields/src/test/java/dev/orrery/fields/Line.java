package dev.orrery.fields;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Nodes 0, 1, 2... in a line, on synchronous rounds of a second. Each has its own engine, and hears only bytes. */
final class Line<R> {
    private final List<Engine<R>> engines = new ArrayList<>();
    private final List<Device<R>> devices = new ArrayList<>();
    private final double[] lengths;
    private Encoding encoding = Encoding.standard();
    private List<byte[]> sent = List.of();
    private int round;

    Line(Program<R> program, double... lengths) {
        this.lengths = lengths;
        for (int node = 0; node <= lengths.length; node++) {
            engines.add(new Engine<>(program, Duration.ofSeconds(1)));
            devices.add(engines.get(node).device(NodeId.of(node)));
        }
    }

    static long number(Round round) {
        return round.self().number();
    }

    Line<R> with(Encoding value) {
        encoding = value;
        return this;
    }

    <T> Line<R> set(int node, Sensor<T> sensor, T value) {
        devices.get(node).set(sensor, value);
        return this;
    }

    List<R> step() {
        List<R> results = new ArrayList<>();
        List<byte[]> sending = new ArrayList<>();
        for (int node = 0; node < devices.size(); node++) {
            Inbox inbox = new Inbox();
            for (int other : new int[] {node - 1, node + 1}) {
                if (other >= 0 && other < sent.size()) {
                    Export export = engines.get(node).decode(NodeId.of(other), sent.get(other), encoding);
                    inbox.add(export, lengths[Math.min(node, other)], 1);
                }
            }
            results.add(devices.get(node).run(inbox, round));
            sending.add(engines.get(node).encode(devices.get(node).export(), encoding));
        }
        sent = sending;
        round++;
        return results;
    }

    List<R> after(int rounds) {
        for (int i = 1; i < rounds; i++) {
            step();
        }
        return step();
    }
}
