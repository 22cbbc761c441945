package dev.orrery.sim.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Call;
import dev.orrery.api.CallReply;
import dev.orrery.api.CallResult;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Calls a handler that every host has. A call may run once on each host that it names, whatever restarts come between. */
final class CallWorkload implements Workload {
    static final String HANDLER = "echo";

    /** For the slowest handler, and two round trips across the deepest mesh. */
    private static final long AT_REST_MILLIS = 15_000;

    private record Sent(SimulatedHost caller, Predicate<SimulatedHost> names, Map<String, Long> ranAt) {}

    private final RunContext context;
    private final List<Sent> calls = new ArrayList<>();

    CallWorkload(RunContext context) {
        this.context = context;
    }

    @Override
    public void started(SimulatedHost host) {
        context.at(host).calls().handle(HANDLER, (call, reply) -> {
            context.guard(() -> ran(host, call));
            if (host.isRunning()) {
                long millis = context.random.nextInt(8) == 0 ? context.random.nextInt(3_000) : 0;
                host.later(millis, () -> reply.accept(CallReply.Status.OK, call.data()));
            }
        });
    }

    @Override
    public void act(SimulatedHost host) {
        SimulatedHost target = context.any(context.cluster.hosts());
        String zone = Names.parent(target.name());
        int number = calls.size();
        CompletableFuture<CallResult> request = switch (context.random.nextInt(3)) {
            case 0 -> call(host, Audience.zone("/", "name = '" + target + "'"), target::equals);
            case 1 -> call(host, Audience.zone(zone, ""), other -> Names.isBelow(other.name(), zone));
            default -> call(host, Audience.EVERYONE, other -> true);
        };
        context.submit(host, "call " + number, request, result -> check(number, result));
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        calls.forEach(call -> context.counts.count(Check.CALL_AT_MOST_ONCE, !call.ranAt.isEmpty()));
        int number = calls.size();
        CallResult result =
                context.cluster.await(call(context.any(group), Audience.EVERYONE, group::contains, AT_REST_MILLIS));
        check(number, result);
        List<CallReply> bad = result.replies().stream()
                .filter(reply -> reply.status() != CallReply.Status.OK)
                .toList();
        long replies = result.replies().size() - bad.size();
        context.require(
                replies == group.size(),
                () -> "a call at rest missed " + (group.size() - replies) + " hosts: " + bad + " in " + result);
    }

    private CompletableFuture<CallResult> call(SimulatedHost host, Audience audience, Predicate<SimulatedHost> names) {
        return call(host, audience, names, 5_000);
    }

    private CompletableFuture<CallResult> call(
            SimulatedHost host, Audience audience, Predicate<SimulatedHost> names, long timeoutMillis) {
        byte[] data = Integer.toString(calls.size()).getBytes(UTF_8);
        calls.add(new Sent(host, names, new TreeMap<>()));
        return context.at(host).calls().call(HANDLER, data, audience, timeoutMillis);
    }

    private void ran(SimulatedHost host, Call call) {
        Sent sent = calls.get(Integer.parseInt(call.text()));
        Long before = sent.ranAt.put(host.name(), context.cluster.now());
        context.require(
                before == null,
                () -> "a call ran twice: call " + call.text() + " on " + host + " at " + before + " and at "
                        + context.cluster.now());
        context.require(
                sent.names.test(host) && sent.caller.name().equals(call.caller()),
                () -> "call " + call.text() + " ran on " + host + " as from " + call.caller());
        context.notice(Moment.TOOK_CALL, host);
    }

    private void check(int number, CallResult result) {
        for (CallReply reply : result.replies()) {
            boolean ran = calls.get(number).ranAt.containsKey(reply.host());
            boolean truthful = switch (reply.status()) {
                case OK -> ran && reply.text().equals(Integer.toString(number));
                case NO_HANDLER -> false;
                default -> true;
            };
            context.require(truthful, () -> "call " + number + (ran ? " ran" : " did not run") + ", but has " + reply);
        }
    }
}
