package dev.orrery.protocol.mesh;

import static dev.orrery.protocol.zones.TableCorruptor.field;

import dev.orrery.protocol.Node;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Serial;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.lang.reflect.Field;
import java.util.function.UnaryOperator;

/** Has a running node of a mesh send what no honest one would. It is in this package to reach the ledger and the links. */
public final class RogueRelay {
    private final Station station;
    private final MeshFabric fabric;
    private final Ledger ledger;

    public RogueRelay(Node node) {
        this.station = (Station) field(node, "station");
        this.fabric = (MeshFabric) field(node, "fabric");
        this.ledger = (Ledger) field(fabric, "ledger");
    }

    /** Says, over its own signature, that an agent with a better right has taken a host's name. */
    public void poseAsNamesake(String victim) {
        rewrite(
                victim,
                held -> new Ledger.Entry(
                                new Contact(victim, station.self.address()),
                                Serial.next(held.version()),
                                Ledger.Status.PRESENT,
                                Long.MIN_VALUE,
                                held.instance(),
                                true,
                                false,
                                new byte[0])
                        .signed(station.notary));
    }

    public void sayHasLeft(String victim) {
        rewrite(victim, held -> held.as(Ledger.Status.GONE));
    }

    public void setVersion(String victim, long version) {
        rewrite(victim, held -> new Ledger.Entry(held.host(), version, held.status(), 1, 0, false, false, new byte[0]));
    }

    /** Tells its neighbours of an epoch, and that it has joined no tree in it. */
    public void openEpoch(long epoch) {
        for (Link link : ((Neighborhood) field(fabric, "neighborhood")).links()) {
            link.said = link.said.at(new Position(epoch, null, 0, Position.Role.BYSTANDER, Census.NONE));
        }
        ((Updates) field(fabric, "updates")).poll();
    }

    /** Keeps its links up, but reports to no tree from the next on. */
    public void holdUpTrees() throws ReflectiveOperationException {
        Field reportAt = MeshFabric.class.getDeclaredField("regroupedAt");
        reportAt.setAccessible(true);
        reportAt.setLong(fabric, Time.NEVER);
        openEpoch(1_000);
    }

    /** Hands a host the goodbye that it would get, had this one stated the victim's instance in its handshake. */
    public void sayGoodbyeAs(String victim, Address address, Node to) {
        Peer peer = new Peer(station.self.name(), ledger.entry(victim).instance(), address);
        byte[] generation = new ByteWriter().varint(Integer.MAX_VALUE).toByteArray();
        new RogueRelay(to).fabric.receive(MessageType.GOODBYE, peer, new ByteReader(generation));
    }

    private void rewrite(String victim, UnaryOperator<Ledger.Entry> change) {
        ledger.enter(change.apply(ledger.entry(victim)));
    }
}
