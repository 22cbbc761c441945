package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.Samples;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Under light load, while hosts, standing queries and watchers come and go, the agents that stay do not grow. */
final class Soak {
    private static final int HOSTS = 6;

    /** The first hosts, which are measured and never disturbed. */
    private static final int STEADY = 2;

    private static final int STEP_MILLIS = 30_000;

    private record Usage(double heapKib, double residentKib, double threads, double descriptors) {}

    private final CheckContext context;
    private final LoadedFleet fleet;

    private Soak(CheckContext context) throws IOException {
        this.context = context;
        this.fleet = new LoadedFleet(context, HOSTS, 2, 500);
    }

    static void run(CheckContext context) throws IOException {
        new Soak(context).runAll();
    }

    private void runAll() throws IOException {
        fleet.allowLeaving();
        List<List<Usage>> history = List.of(new ArrayList<>(), new ArrayList<>());
        double start = Clock.millis();
        for (int step = 0; step < context.minutes() * 60_000 / STEP_MILLIS; step++) {
            useAndDropQueries(step);
            disturb(step, STEADY + context.random().nextInt(HOSTS - STEADY));
            Clock.sleepUntil(start + (step + 1.0) * STEP_MILLIS);
            for (int host = 0; host < STEADY; host++) {
                Usage usage = usage(fleet.daemon(host).pid());
                history.get(host).add(usage);
                context.findings().note("  host %d: %s", host, usage);
            }
        }
        fleet.finish();
        for (List<Usage> usages : history) {
            requireFlat("live heap, KiB", usages, Usage::heapKib, 0.05);
            requireFlat("resident, KiB", usages, Usage::residentKib, 0.15);
            requireFlat("threads", usages, Usage::threads, 0.15);
            requireFlat("descriptors", usages, Usage::descriptors, 0.15);
        }
    }

    private void useAndDropQueries(int step) {
        for (int i = 0; i < 10; i++) {
            OrreryApi api = fleet.api(i % STEADY);
            String name = "passing" + step + "_" + i;
            api.install(name, "SELECT zone, sum(v + " + step + ") FROM hosts GROUP BY zone");
            api.watch(name, 1, answer -> {});
            api.watch(LoadedFleet.STANDING, 1, answer -> {});
            api.uninstall(name);
        }
    }

    private void disturb(int step, int host) {
        List<Integer> victim = List.of(host);
        switch (step % 4) {
            case 0 -> {
                fleet.daemon(host).kill();
                fleet.expect("kill -9", fleet.allBut(victim));
                fleet.restart(victim);
            }
            case 1 -> {
                fleet.daemon(host).terminate();
                fleet.restart(victim);
            }
            case 2 -> {
                context.loopback().partition(victim, fleet.allBut(victim));
                fleet.expect("cut off", fleet.allBut(victim));
                context.loopback().heal();
            }
            default -> {
                fleet.daemon(host).pause();
                fleet.expect("SIGSTOP", fleet.allBut(victim));
                fleet.daemon(host).resume();
            }
        }
        fleet.expect("step " + step, fleet.everyone);
    }

    /** The first quarter is left out: classes are still being loaded and compiled then. */
    private void requireFlat(String what, List<Usage> usages, ToDoubleFunction<Usage> quantity, double allowedGrowth) {
        int quarter = usages.size() / 4;
        double early = median(usages.subList(quarter, 2 * quarter), quantity);
        double late = median(usages.subList(3 * quarter, usages.size()), quantity);
        context.findings().note("%s: %,.0f in the second quarter, %,.0f in the last", what, early, late);
        context.findings().require(late <= early * (1 + allowedGrowth), "%s grew", what);
    }

    private static double median(List<Usage> usages, ToDoubleFunction<Usage> quantity) {
        Samples samples = new Samples();
        usages.stream().mapToDouble(quantity).forEach(samples::add);
        return samples.percentile(50);
    }

    private static Usage usage(long pid) throws IOException {
        // A histogram begins with a full collection, but only every fourth of those leaves no dead space.

        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        double heapBytes = Stream.generate(() -> SystemTools.run(jcmd, Long.toString(pid), "GC.class_histogram"))
                .limit(4)
                .mapToDouble(histogram -> numberAfter("Total\\s+\\d+", histogram))
                .min()
                .orElseThrow();

        Path process = Path.of("/proc", Long.toString(pid));
        String status = Files.readString(process.resolve("status"));
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            return new Usage(
                    Math.rint(heapBytes / 1024),
                    numberAfter("VmRSS:", status),
                    numberAfter("Threads:", status),
                    (double) descriptors.count());
        }
    }

    private static double numberAfter(String label, String text) {
        Matcher found = Pattern.compile("(?m)^" + label + "\\s+(\\d+)").matcher(text);
        if (!found.find()) {
            throw new IllegalStateException("no " + label + " in: " + text);
        }
        return Double.parseDouble(found.group(1));
    }
}
