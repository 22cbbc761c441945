package dev.orrery.protocol;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.Services;
import java.lang.reflect.Field;
import java.util.List;

/** Has a running node ask questions and route messages in the name of another host, under its own signature. */
public final class Impostor {
    private final Services services;
    private final Overlay overlay;
    private final String alias;

    public Impostor(Node node, String alias) {
        this.services = node.services();
        this.alias = alias;
        try {
            Field field = Node.class.getDeclaredField("overlay");
            field.setAccessible(true);
            this.overlay = (Overlay) field.get(node);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the node has no overlay", e);
        }
    }

    public void ask(String to, String topic, byte[] payload) {
        byte[] statement = new ByteWriter()
                .text(alias)
                .text(to)
                .text("")
                .text("")
                .text(topic)
                .raw(payload)
                .toByteArray();
        RequestHandler question = new RequestHandler() {
            @Override
            public Kind kind() {
                return Kind.BROADCAST;
            }

            @Override
            public void write(ByteWriter out) {
                out.varint(0)
                        .bytes(services.signer().sign("question", statement))
                        .raw(statement);
            }

            @Override
            public byte[] reply() {
                return new byte[0];
            }

            @Override
            public byte[] merge(List<byte[]> replies) {
                return Reply.concatenate(replies);
            }
        };
        services.scheduler().soon(() -> overlay.ask(Scope.host(to), new Request.Ask(question), unused -> {}));
    }

    /** Sends a request of an idempotent method. */
    public void call(String to, Rpc.Method method, byte[] request) {
        send(to, method.name(), new ByteWriter().fixed64(1).raw(request).toByteArray());
    }

    public void send(String to, String topic, byte[] payload) {
        ask(to, "message", new ByteWriter().bool(false).text(topic).raw(payload).toByteArray());
    }
}
