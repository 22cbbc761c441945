package dev.orrery.daemon.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringTokenizer;

/** Reads this machine's state: on Linux from a few small files, and elsewhere from the JDK, which tells less. */
final class MachineReader {
    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final int BUSY_AND_IDLE_FIELDS = 8;
    private static final int IDLE_FIELD = 4;
    private static final int WAITING_FIELD = 5;

    private final Path root;
    private final boolean hasProc;
    private long totalTicks;
    private long idleTicks;

    /** {@code root} is where {@code proc} and {@code etc} are. */
    MachineReader(Path root) {
        this.root = root;
        this.hasProc = Files.isReadable(root.resolve("proc/stat"));
    }

    /** The facts that do not change while the agent runs. */
    Map<String, Object> description() {
        Map<String, Object> facts = new HashMap<>();
        String os = System.getProperty("os.name", "").toLowerCase(Locale.ROOT);
        facts.put("sys_os", os.startsWith("mac") ? "macos" : os.split(" ", -1)[0]);
        facts.put("sys_kernel", System.getProperty("os.version"));
        facts.put("sys_arch", System.getProperty("os.arch"));
        for (String line : read("etc/os-release").lines().toList()) {
            if (line.startsWith("PRETTY_NAME=")) {
                facts.put("sys_os_release", CollectorFormat.unquoted(line.substring(line.indexOf('=') + 1)));
            }
        }
        return facts;
    }

    /**
     * The facts that change. CPU use covers the time since the previous call, so the first call lacks it. Facts that
     * cannot be read are left out.
     */
    Map<String, Number> gauges() {
        Map<String, Number> facts = new HashMap<>();
        if (hasProc) {
            readProcessors(facts);
            readMemory(facts);
            List<String> loads = words(read("proc/loadavg"));
            if (loads.size() >= 3) {
                facts.put("sys_load", Double.parseDouble(loads.get(0)));
                facts.put("sys_load5", Double.parseDouble(loads.get(1)));
                facts.put("sys_load15", Double.parseDouble(loads.get(2)));
            }
            List<String> uptime = words(read("proc/uptime"));
            if (!uptime.isEmpty()) {
                facts.put("sys_uptime_seconds", (long) Double.parseDouble(uptime.get(0)));
            }
        } else {
            askJdk(facts);
        }
        return facts;
    }

    /** As {@code df} counts: what is reserved for the superuser is neither used nor free. */
    static Map<String, Number> disk(Path path) {
        File disk = path.toFile();
        long total = disk.getTotalSpace();
        long free = disk.getUsableSpace();
        long used = total - disk.getFreeSpace();
        return total == 0
                ? Map.of()
                : Map.of(
                        "sys_disk_bytes",
                        total,
                        "sys_disk_free_bytes",
                        free,
                        "sys_disk_percent",
                        percent(used, used + free));
    }

    private void readProcessors(Map<String, Number> facts) {
        String stat = read("proc/stat");
        List<String> all = words(stat.substring(0, Math.max(0, stat.indexOf('\n'))));
        if (all.size() <= BUSY_AND_IDLE_FIELDS) {
            return;
        }
        long cores = 0;
        for (int at = stat.indexOf("\ncpu"); at >= 0; at = stat.indexOf("\ncpu", at + 1)) {
            cores++;
        }
        facts.put("sys_cores", cores);
        // The later fields are time spent in virtual machines, which the first two already include.
        long total = 0;
        for (int field = 1; field <= BUSY_AND_IDLE_FIELDS; field++) {
            total += Long.parseLong(all.get(field));
        }
        long idle = Long.parseLong(all.get(IDLE_FIELD)) + Long.parseLong(all.get(WAITING_FIELD));
        if (totalTicks > 0 && total > totalTicks) {
            facts.put("sys_cpu_percent", percent(total - totalTicks - (idle - idleTicks), total - totalTicks));
        }
        totalTicks = total;
        idleTicks = idle;
    }

    private void readMemory(Map<String, Number> facts) {
        String info = read("proc/meminfo");
        long total = bytes(info, "MemTotal:");
        long available = bytes(info, "MemAvailable:");
        if (total > 0) {
            facts.put("sys_memory_bytes", total);
        }
        if (total > 0 && available >= 0) {
            facts.put("sys_memory_free_bytes", available);
            facts.put("sys_memory_percent", percent(total - available, total));
        }
    }

    private static void askJdk(Map<String, Number> facts) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        facts.put("sys_cores", system.getAvailableProcessors());
        facts.put("sys_memory_bytes", system.getTotalMemorySize());
        double load = system.getSystemLoadAverage();
        if (load >= 0) {
            facts.put("sys_load", Math.round(load * 100) / 100.0);
        }
        double busy = system.getCpuLoad();
        if (busy >= 0) {
            facts.put("sys_cpu_percent", Math.round(busy * 1000) / 10.0);
        }
    }

    /** Negative if there is no such line. */
    private static long bytes(String info, String label) {
        int at = info.indexOf(label);
        return at < 0
                ? -1
                : Long.parseLong(info.substring(at + label.length(), info.indexOf(" kB", at))
                                .strip())
                        << 10;
    }

    private static double percent(long part, long whole) {
        return Math.round(1000 * Math.max(0, Math.min(1, (double) part / whole))) / 10.0;
    }

    private static List<String> words(String line) {
        List<String> words = new ArrayList<>();
        for (StringTokenizer tokens = new StringTokenizer(line); tokens.hasMoreTokens(); ) {
            words.add(tokens.nextToken());
        }
        return words;
    }

    private String read(String file) {
        try (InputStream in = new FileInputStream(root.resolve(file).toFile())) {
            return new String(in.readNBytes(MAX_FILE_BYTES), UTF_8);
        } catch (IOException absent) {
            return "";
        }
    }
}
