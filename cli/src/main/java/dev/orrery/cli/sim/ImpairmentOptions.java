package dev.orrery.cli.sim;

import static dev.orrery.cli.sim.SimulatorCommand.badInput;

import dev.orrery.daemon.text.Durations;
import dev.orrery.sim.cluster.CpuCost;
import dev.orrery.sim.zones.HostSetup;
import dev.orrery.sim.zones.LinkSetup;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code sim zones} that make its links and hosts worse than ideal. */
final class ImpairmentOptions {
    private static final Pattern RATE = Pattern.compile("(\\d{1,6}(?:\\.\\d{1,3})?) ?([kmg])bit(?:/s)?");
    private static final Map<String, Long> RATE_UNITS = Map.of("k", 1_000L, "m", 1_000_000L, "g", 1_000_000_000L);
    private static final Pattern COSTS = Pattern.compile("(\\d{1,5}),(\\d{1,5}),(\\d{1,5})");
    private static final int MAX_MILLIS = 600_000;

    /** What IPv4 requires of every link. */
    private static final int MIN_MTU_BYTES = 68;

    private static final int MAX_MTU_BYTES = 65_535;

    @Option(
            names = "--latency",
            paramLabel = "TIME",
            order = 20,
            description = "One way between top zones. Default: 40ms.")
    @Nullable
    String latency;

    @Option(
            names = "--bandwidth",
            paramLabel = "RATE",
            order = 21,
            description = "What each top zone can send to the others, such as 256kbit or 2Mbit.")
    @Nullable
    String bandwidth;

    @Option(
            names = "--queue",
            paramLabel = "TIME",
            order = 22,
            description = "The longest that a packet waits for that link. Default: 100ms.")
    @Nullable
    String queue;

    @Option(
            names = "--jitter",
            paramLabel = "TIME",
            order = 23,
            description = "Every packet takes up to this much longer.")
    @Nullable
    String jitter;

    @Option(names = "--reorder", order = 24, description = "Let that jitter reorder packets.")
    boolean reorder;

    @Option(
            names = "--burst-loss",
            paramLabel = "P",
            order = 25,
            description = "The share of the time in which a path loses every packet.")
    double burstLoss;

    @Option(
            names = "--burst-length",
            paramLabel = "TIME",
            order = 26,
            description = "The mean length of such a burst. Default: 200ms.")
    @Nullable
    String burstLength;

    @Option(names = "--mtu", paramLabel = "BYTES", order = 27, description = "Drop larger packets between top zones.")
    @Nullable
    Integer mtu;

    @Option(
            names = "--disk-latency",
            paramLabel = "TIME",
            order = 30,
            description = "How long a write to disk takes. Default: 2ms.")
    @Nullable
    String diskLatency;

    @Option(
            names = "--cpu-cost",
            paramLabel = "P,K,T",
            order = 31,
            description = "The microseconds that a host spends on a packet, a kilobyte and a turn, such as 20,5,50.")
    @Nullable
    String cpuCost;

    @Option(
            names = "--nat",
            paramLabel = "P",
            order = 32,
            description = "The share of hosts behind NAT, with their port forwarded.")
    double nat;

    @Option(
            names = "--nat-timeout",
            paramLabel = "TIME",
            order = 33,
            description = "How long an unused mapping lasts. Default: 30s.")
    @Nullable
    String natTimeout;

    @Option(
            names = "--nat-rebind",
            paramLabel = "TIME",
            order = 34,
            description = "Have each NAT drop all its mappings this often.")
    @Nullable
    String natRebind;

    @Option(
            names = "--moved",
            paramLabel = "P",
            order = 35,
            description = "The share of hosts that get a new address as the first change is made.")
    double moved;

    LinkSetup links() {
        requireWith("--queue", queue != null, "--bandwidth", bandwidth != null);
        requireWith("--reorder", reorder, "--jitter", jitter != null);
        requireWith("--burst-length", burstLength != null, "--burst-loss", burstLoss != 0);
        if (mtu != null && (mtu < MIN_MTU_BYTES || mtu > MAX_MTU_BYTES)) {
            throw badInput("--mtu must be from " + MIN_MTU_BYTES + " to " + MAX_MTU_BYTES + ", not " + mtu);
        }
        LinkSetup ideal = LinkSetup.IDEAL;
        return new LinkSetup(
                millis("--latency", latency, ideal.worldMillis()),
                bandwidth == null ? ideal.bitsPerSecond() : bitsPerSecond(bandwidth),
                millis("--queue", queue, ideal.queueMillis()),
                millis("--jitter", jitter, ideal.jitterMillis()),
                reorder,
                share("--burst-loss", burstLoss, 0.5),
                millis("--burst-length", burstLength, ideal.burstMillis()),
                mtu == null ? ideal.mtuBytes() : mtu);
    }

    HostSetup hosts() {
        requireWith("--nat-timeout", natTimeout != null, "--nat", nat != 0);
        requireWith("--nat-rebind", natRebind != null, "--nat", nat != 0);
        HostSetup ideal = HostSetup.IDEAL;
        return new HostSetup(
                millis("--disk-latency", diskLatency, ideal.diskMillis()),
                cpuCost == null ? ideal.cpuCost() : costs(cpuCost),
                share("--nat", nat, 1),
                millis("--nat-timeout", natTimeout, ideal.natTimeoutMillis()),
                millis("--nat-rebind", natRebind, ideal.rebindMillis()),
                share("--moved", moved, 0.5));
    }

    private static void requireWith(String option, boolean given, String needed, boolean neededGiven) {
        if (given && !neededGiven) {
            throw badInput(option + " has no effect without " + needed);
        }
    }

    private static int millis(String option, @Nullable String text, int otherwise) {
        if (text == null) {
            return otherwise;
        }
        long millis = Durations.parse(option, text).toMillis();
        if (millis < 1 || millis > MAX_MILLIS) {
            throw badInput(option + " must be from 1ms to " + MAX_MILLIS / 60_000 + "m, not " + text);
        }
        return (int) millis;
    }

    private static double share(String option, double value, double most) {
        if (!(value >= 0 && value <= most)) {
            throw badInput(option + " must be from 0 to " + most + ", not " + value + "; 10% is 0.1");
        }
        return value;
    }

    private static long bitsPerSecond(String text) {
        Matcher rate = RATE.matcher(text.toLowerCase(Locale.ROOT));
        long bits = rate.matches()
                ? Math.round(Double.parseDouble(rate.group(1)) * RATE_UNITS.getOrDefault(rate.group(2), 0L))
                : 0;
        if (bits == 0) {
            throw badInput("--bandwidth '" + text + "' is not a rate above zero, such as 256kbit, 2Mbit or 1Gbit");
        }
        return bits;
    }

    private static CpuCost costs(String text) {
        Matcher costs = COSTS.matcher(text);
        if (!costs.matches()) {
            throw badInput("--cpu-cost '" + text + "' is not three whole numbers of microseconds below 100000, for a"
                    + " packet, a kilobyte and a turn, such as 20,5,50");
        }
        return new CpuCost(
                Long.parseLong(costs.group(1)), Long.parseLong(costs.group(2)), Long.parseLong(costs.group(3)));
    }
}
