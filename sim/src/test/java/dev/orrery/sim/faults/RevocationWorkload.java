package dev.orrery.sim.faults;

import dev.orrery.api.Role;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Revokes certificates: those of hosts that are no admins, which get new ones at the end, and spare ones. */
final class RevocationWorkload implements Workload {
    private record Attempt(Certificate certificate, Copies copies) {}

    private final RunContext context;
    private final List<Attempt> attempts = new ArrayList<>();

    RevocationWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void act(SimulatedHost host) {
        SimulatedHost victim = context.any(context.cluster.hosts());
        boolean real = !context.isAdmin(victim) && !victim.equals(host);
        Certificate certificate = real
                ? victim.identity().certificate()
                : context.authority()
                        .issue("/spare" + attempts.size(), Role.HOST)
                        .certificate();
        if (real) {
            context.revoked.add(victim);
            context.durability.disturb();
        }
        CompletableFuture<Void> request =
                host.node().trust().revoke(Revocation.of(context.authority(), certificate, List.of()));
        Copies copies = attempts.stream()
                        .anyMatch(earlier -> earlier.certificate.fingerprint().equals(certificate.fingerprint()))
                ? context.durability.trackRepeat(host, Copies.Spread.EVERY_HOST, request)
                : context.durability.track(host, Copies.Spread.EVERY_HOST, request);
        attempts.add(new Attempt(certificate, copies));
        Node node = host.peek();
        request.thenRun(() -> {
            // The host that is shut out keeps no copy.
            if (real && node.headcount().alive() + node.headcount().failed() <= 2) {
                copies.writerWasAlone();
            }
        });
        context.submit(host, "revoke " + certificate.name(), request, done -> {});
    }

    @Override
    public void repair() {
        for (SimulatedHost host : context.cluster.running()) {
            if (context.revoked.contains(host)) {
                context.note("restart " + host + " with a new certificate");
                context.certify(host);
                host.start();
            }
        }
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        Set<Fingerprint> asked = attempts.stream()
                .map(attempt -> attempt.certificate.fingerprint())
                .collect(Collectors.toSet());
        List<Attempt> binding = attempts.stream()
                .filter(attempt -> context.counts.count(Check.REVOCATION_KEPT, attempt.copies.isSurelyWithin(group)))
                .toList();
        for (SimulatedHost host : group) {
            Map<Fingerprint, String> held = host.peek().trust().revoked();
            context.require(asked.containsAll(held.keySet()), () -> host + " has a revocation that nobody made");
            binding.forEach(attempt -> context.require(
                    held.containsKey(attempt.certificate.fingerprint()),
                    () -> "a revocation is lost: " + host + " lacks " + attempt));
        }
    }
}
