package dev.orrery.cli.sim;

import dev.orrery.sim.elect.Event;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options for a run's network conditions, and for its crashes, joins and partitions. */
final class ConditionOptions {
    private static final Pattern EVENT = Pattern.compile("([0-9]{1,9})(?::(.+))?");

    @Option(
            names = "--noise",
            paramLabel = "E",
            order = 30,
            description = "Links measure up to this fraction too long or short; the paper has 0.5.")
    double noise;

    @Option(
            names = "--mobility",
            paramLabel = "M",
            order = 31,
            description = "Nodes stray up to this many radio ranges; the paper has 0.5.")
    double mobility;

    @Option(
            names = "--loss",
            paramLabel = "P",
            order = 32,
            description = "The chance that a message is lost, such as 0.1.")
    double loss;

    @Option(names = "--async", order = 33, description = "Each node runs on its own uneven clock.")
    boolean async;

    @Option(names = "--reactive", order = 34, description = "As --async, and news is forwarded at once.")
    boolean reactive;

    @Option(
            names = "--expiry",
            paramLabel = "ROUNDS",
            order = 35,
            description = "How long a neighbour's last message counts. Default: to suit the loss.")
    int expiryRounds;

    @Option(
            names = "--crash",
            paramLabel = "ROUND:ID,...",
            order = 40,
            description = "Stop nodes. This and the next three can be repeated.")
    List<String> crashes = new ArrayList<>();

    @Option(
            names = "--join",
            paramLabel = "ROUND:ID,...",
            order = 41,
            description = "Start nodes that crashed, or that are absent until then.")
    List<String> joins = new ArrayList<>();

    @Option(
            names = "--partition",
            paramLabel = "ROUND[:ID,...]",
            order = 42,
            description = "Cut these nodes, or half of all, off from the rest.")
    List<String> partitions = new ArrayList<>();

    @Option(names = "--heal", paramLabel = "ROUND", order = 43, description = "End the partition.")
    List<Integer> heals = new ArrayList<>();

    Conditions conditions() {
        Schedule schedule = reactive ? Schedule.REACTIVE : async ? Schedule.ASYNCHRONOUS : Schedule.SYNCHRONOUS;
        return new Conditions(noise, mobility, loss, schedule, expiryRounds);
    }

    List<Event> events() {
        List<Event> events = new ArrayList<>();
        crashes.forEach(text -> events.add(event(Event.Kind.CRASH, text)));
        joins.forEach(text -> events.add(event(Event.Kind.JOIN, text)));
        heals.forEach(round -> events.add(new Event(round, Event.Kind.HEAL, List.of())));
        partitions.forEach(text -> events.add(event(Event.Kind.PARTITION, text)));
        return events;
    }

    private static Event event(Event.Kind kind, String text) {
        Matcher parts = EVENT.matcher(text);
        if (!parts.matches()) {
            throw SimulatorCommand.badInput("--" + kind.name().toLowerCase(Locale.ROOT)
                    + " takes a round and nodes, as in 50:3,7, not '" + text + "'");
        }
        List<String> nodes = parts.group(2) == null
                ? List.of()
                : Stream.of(parts.group(2).split(",", -1)).map(String::strip).toList();
        return new Event(Integer.parseInt(parts.group(1)), kind, nodes);
    }

    List<String> describe() {
        return Stream.of(
                        conditions().schedule().name().toLowerCase(Locale.ROOT) + " rounds",
                        noise > 0 ? "noise " + noise : "",
                        mobility > 0 ? "mobility " + mobility : "",
                        loss > 0 ? "loss " + loss : "")
                .filter(part -> !part.isEmpty())
                .toList();
    }
}
