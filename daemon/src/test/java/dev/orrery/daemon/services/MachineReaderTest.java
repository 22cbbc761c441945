package dev.orrery.daemon.services;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MachineReaderTest {
    @TempDir
    Path root;

    @Test
    void readsLinuxsFilesAndCountsCpuBetweenTwoReadings() throws IOException {
        write("etc/os-release", "NAME=x\nPRETTY_NAME=\"Some Linux 12 (test)\"\n");
        write("proc/meminfo", "MemTotal:        1000 kB\nMemFree:  100 kB\nMemAvailable:     250 kB\n");
        write("proc/loadavg", "0.50 1.25 2.00 1/100 999\n");
        write("proc/uptime", "3600.75 7000.00\n");
        write("proc/stat", "cpu  100 0 100 800 0 0 0 0 50 0\ncpu0 1\ncpu1 1\ncpu2 1\nintr 5\n");
        MachineReader machine = new MachineReader(root);

        assertThat(machine.description()).containsEntry("sys_os_release", "Some Linux 12 (test)");
        assertThat(machine.gauges())
                .isEqualTo(Map.of(
                        "sys_cores",
                        3L,
                        "sys_memory_bytes",
                        1_024_000L,
                        "sys_memory_free_bytes",
                        256_000L,
                        "sys_memory_percent",
                        75.0,
                        "sys_load",
                        0.5,
                        "sys_load5",
                        1.25,
                        "sys_load15",
                        2.0,
                        "sys_uptime_seconds",
                        3600L));

        // 30 ticks of work, 20 of them for a guest; 50 idle; 20 waiting for a disk.
        write("proc/stat", "cpu  125 0 105 850 20 0 0 0 70 0\ncpu0 1\n");
        assertThat(machine.gauges()).containsEntry("sys_cpu_percent", 30.0);
    }

    @Test
    void asksTheJdkWhereThereIsNoProc() {
        assertThat(new MachineReader(root).gauges())
                .containsEntry("sys_cores", Runtime.getRuntime().availableProcessors())
                .containsKey("sys_memory_bytes");
    }

    @Test
    void aDiskIsAsLargeAsItsFileStoreSays() throws IOException {
        assertThat(MachineReader.disk(root))
                .containsEntry("sys_disk_bytes", Files.getFileStore(root).getTotalSpace());
        assertThat(MachineReader.disk(root.resolve("absent"))).isEmpty();
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }
}
