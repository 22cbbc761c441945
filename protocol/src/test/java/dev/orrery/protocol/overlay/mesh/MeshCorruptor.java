package dev.orrery.protocol.overlay.mesh;

import static dev.orrery.protocol.overlay.zones.TableCorruptor.field;

import dev.orrery.base.SerialNumbers;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.KnownHost.Status;
import dev.orrery.protocol.overlay.zones.TableCorruptor;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.AgentId;
import dev.orrery.sim.rounds.Scrambling;
import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/** Damages a mesh node's election and tables, as a flipped bit or a bug might. It is in this package to reach them. */
public final class MeshCorruptor {
    private MeshCorruptor() {}

    public static void corrupt(Node node, List<String> names, RandomGenerator random) {
        if (!(field(node, "overlay") instanceof MeshOverlay overlay)) {
            return;
        }
        List<Link> links = ((Neighborhood) field(overlay, "neighborhood")).links();
        String name = random.nextBoolean() ? names.get(random.nextInt(names.size())) : "/ghost" + random.nextInt(9);
        int choice = random.nextInt(links.isEmpty() ? 3 : 6);
        if (choice < 2) {
            Rounds<?> rounds = (Rounds<?>) field(field(overlay, "election"), "rounds");
            rounds.device.corrupt(Scrambling.of(names, random.nextBoolean() ? 40 : Long.MAX_VALUE, random.nextLong()));
        } else if (choice == 2) {
            ((MemberList) field(overlay, "members"))
                    .put(new MemberList.Entry(
                            new Contact(name, Address.ipv4(1, 1)),
                            serial(random),
                            Status.values()[random.nextInt(3)],
                            random.nextLong(),
                            0,
                            true,
                            random.nextBoolean(),
                            new byte[0]));
        } else {
            Link link = links.get(random.nextInt(links.size()));
            changeReceived(overlay, link, received -> damaged(received, name, random));
        }
        node.mesh().name(named(overlay));
    }

    /** Has a host forget that another belongs to the mesh. */
    public static void erase(Node node, String name) {
        MemberList members = (MemberList) field(field(node, "overlay"), "members");
        members.put(members.entry(name).as(Status.FORGOTTEN));
    }

    /** Has a host take its own side's states for those of its first neighbour's side. */
    public static void echo(Node node) {
        MeshOverlay overlay = (MeshOverlay) field(node, "overlay");
        Link link = ((Neighborhood) field(overlay, "neighborhood")).links().get(0);
        Cells own = ((TreeAggregation) field(overlay, "aggregation")).own();
        changeReceived(
                overlay, link, received -> new LinkState(received.position(), received.hosts(), own, Totals.NONE));
        node.mesh().name(named(overlay));
    }

    /** Has a host start its first link afresh, if it has one. */
    public static void restartLink(Node node) {
        Neighborhood neighborhood = (Neighborhood) field(field(node, "overlay"), "neighborhood");
        neighborhood.links().stream().findFirst().ifPresent(neighborhood::restart);
    }

    private static void changeReceived(MeshOverlay overlay, Link link, UnaryOperator<LinkState> change) {
        Updates updates = (Updates) field(overlay, "updates");
        LinkState changed = change.apply(updates.received(link));
        Object exchange = ((Map<?, ?>) field(updates, "exchanges")).get(link);
        try {
            Field received = exchange.getClass().getDeclaredField("received");
            received.setAccessible(true);
            received.set(exchange, changed);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static long serial(RandomGenerator random) {
        return random.nextInt(4) == 0
                ? SerialNumbers.MAX
                : random.nextLong(SerialNumbers.MAX) >> (random.nextInt(2) * 22);
    }

    /** Naming the same neighbours again has the node act on what it now holds. */
    private static Map<Address, Double> named(MeshOverlay overlay) {
        Map<Address, Double> named = new LinkedHashMap<>();
        ((Map<?, ?>) field(((Neighborhood) field(overlay, "neighborhood")).named, "targets"))
                .forEach((address, target) -> named.put((Address) address, (Double) field(target, "cost")));
        return named;
    }

    private static LinkState damaged(LinkState received, String name, RandomGenerator random) {
        TreePosition was = received.position();
        NavigableSet<String> hosts = new TreeSet<>(received.hosts());
        hosts.add(name);
        TreePosition.Role role = TreePosition.Role.values()[random.nextInt(4)];
        return switch (random.nextInt(5)) {
            case 0 ->
                new LinkState(was, received.hosts(), TableCorruptor.scrambled(received.cells(), random), Totals.NONE);
            case 1 -> new LinkState(was, hosts, Cells.NONE, Totals.NONE);
            case 2 -> received.at(new TreePosition(serial(random), was.root(), 0, role, was.headcount(), 0));
            case 3 -> received.at(new TreePosition(was.epoch(), new AgentId(name, 7), 3, role, was.headcount(), 0));
            default ->
                received.at(new TreePosition(was.epoch(), was.root(), was.depth(), role, new Headcount(99, 9), 9_000));
        };
    }
}
