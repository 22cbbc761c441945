package dev.orrery.protocol.overlay.mesh;

import static dev.orrery.protocol.overlay.zones.TableCorruptor.field;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.SerialNumbers;
import dev.orrery.base.Time;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.KnownHost.Status;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.lang.reflect.Field;
import java.util.function.UnaryOperator;

/**
 * Has a running node of a mesh send what no honest one would. It is in this package to reach the member list and the
 * links.
 */
public final class RogueRelay {
    private final NodeContext context;
    private final MeshOverlay overlay;
    private final MemberList members;

    public RogueRelay(Node node) {
        this.context = (NodeContext) field(node, "context");
        this.overlay = (MeshOverlay) field(node, "overlay");
        this.members = (MemberList) field(overlay, "members");
    }

    /** Says, over its own signature, that an agent with a better right has taken a host's name. */
    public void poseAsNamesake(String victim) {
        rewrite(
                victim,
                held -> new MemberList.Entry(
                                new Contact(victim, context.self.address()),
                                SerialNumbers.next(held.version()),
                                Status.PRESENT,
                                Long.MIN_VALUE,
                                held.instance(),
                                true,
                                false,
                                new byte[0])
                        .signed(context.signer));
    }

    public void sayHasLeft(String victim) {
        rewrite(victim, held -> held.as(Status.FORGOTTEN));
    }

    public void setVersion(String victim, long version) {
        rewrite(
                victim,
                held -> new MemberList.Entry(held.host(), version, held.status(), 1, 0, false, false, new byte[0]));
    }

    /** Tells its neighbours of an epoch, and that it has joined no tree in it. */
    public void openEpoch(long epoch) {
        TreePosition position =
                new TreePosition(epoch, null, 0, TreePosition.Role.UNRELATED, TreePosition.UNCOUNTED, 0);
        for (Link link : ((Neighborhood) field(overlay, "neighborhood")).links()) {
            ((Updates) field(overlay, "updates")).offer(link, last -> last.at(position));
        }
    }

    /** Keeps its links up, but reports to no tree from the next on. */
    public void holdUpTrees() throws ReflectiveOperationException {
        Field reportAt = JoinGate.class.getDeclaredField("reconnectedAt");
        reportAt.setAccessible(true);
        reportAt.setLong(field(overlay, "joinGate"), Time.NEVER);
        openEpoch(1_000);
    }

    /** Hands a host the goodbye that it would get, had this one stated the victim's instance in its handshake. */
    public void sayGoodbyeAs(String victim, Address address, Node to) {
        Peer peer = new Peer(context.self.name(), members.entry(victim).instance(), address);
        byte[] generation = new ByteWriter().varint(Integer.MAX_VALUE).toByteArray();
        new RogueRelay(to).overlay.receive(MessageType.GOODBYE, peer, new ByteReader(generation));
    }

    private void rewrite(String victim, UnaryOperator<MemberList.Entry> change) {
        members.put(change.apply(members.entry(victim)));
    }
}
