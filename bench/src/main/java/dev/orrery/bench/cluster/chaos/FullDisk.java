package dev.orrery.bench.cluster.chaos;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.SystemTools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** An agent whose disk is full refuses what it cannot store, goes on answering, can restart, and catches up. */
final class FullDisk {
    private static final int HOSTS = 4;
    private static final int VICTIM = 1;
    private static final int DISK_BYTES = 256 << 10;
    private static final String ADDRESS = "api.addr";
    private static final String SQL = "SELECT count(*) FROM hosts";

    private FullDisk() {}

    static void run(CheckContext context) throws IOException {
        Findings findings = context.findings();
        Path disk = Files.createDirectory(OrreryFleet.dataDirectory(context.directory(), VICTIM));
        SystemTools.run("mount", "-t", "tmpfs", "-o", "mode=700,size=" + DISK_BYTES, "tmpfs", disk.toString());
        LoadedFleet fleet = new LoadedFleet(context, HOSTS, 1, 100);
        OrreryApi victim = fleet.api(VICTIM);
        Path ballast = disk.resolve("ballast");

        fill(ballast);
        fleet.expectNoEviction("a full disk", () -> {
            expectRefusal(findings, "a write", () -> victim.set(Map.of("refused", true)));
            expectRefusal(findings, "an install", () -> victim.install("unstored", SQL));
            fleet.api(0).install("elsewhere", SQL);
        });
        long showing = victim.query("SELECT count(refused) FROM hosts").number(0);
        findings.require(showing == 0, "a refused write shows in answers");
        findings.require(victim.get("elsewhere").number(0) == HOSTS, "the full host lacks another's install");

        Files.delete(ballast);
        victim.set(Map.of("accepted", true));
        victim.install("stored", SQL);
        fill(ballast);
        fleet.daemon(VICTIM).kill();
        fleet.expect("kill -9 with a full disk", fleet.allBut(List.of(VICTIM)));
        restartOnFullDisk(fleet, findings, disk, "a start on a full disk after kill -9");

        fleet.allowLeaving();
        fleet.daemon(VICTIM).terminate();
        Clock.await(Duration.ofMinutes(1), 100, () -> !fleet.daemon(VICTIM).isAlive());
        findings.require(!Files.exists(disk.resolve(ADDRESS)), "a stopped agent still shows its address");
        fill(ballast);
        restartOnFullDisk(fleet, findings, disk, "a start on a full disk after a clean stop");

        Files.delete(ballast);
        Map<String, Object> attributes = victim.attributes();
        findings.require(
                attributes.containsKey("accepted") && !attributes.containsKey("refused"),
                "the attributes after a restart are %s",
                attributes);
        fleet.finish();
    }

    private static void restartOnFullDisk(LoadedFleet fleet, Findings findings, Path disk, String what)
            throws IOException {
        fleet.restart(List.of(VICTIM));
        fleet.expect(what, fleet.everyone);
        String shown = Files.readString(disk.resolve(ADDRESS));
        findings.require(shown.equals(Loopback.apiAddress(VICTIM)), "%s: its address is shown as %s", what, shown);
        expectRefusal(findings, "a write", () -> fleet.api(VICTIM).set(Map.of("refused", true)));
    }

    /** The agent's own writes free a page now and then, so one attempt may not be enough. */
    private static void fill(Path ballast) {
        for (int attempt = 0; attempt < 3; attempt++) {
            SystemTools.run("sh", "-c", "! head -c \"$1\" /dev/zero >>\"$0\"", ballast.toString(), "" + DISK_BYTES);
        }
    }

    private static void expectRefusal(Findings findings, String what, Runnable request) {
        try {
            request.run();
            findings.require(false, "%s was acknowledged on a full disk", what);
        } catch (OrreryApi.Refusal refusal) {
            findings.note("%s got %s", what, refusal.getMessage());
            findings.require(refusal.status() == 503, "%s got the wrong status", what);
        }
    }
}
