package dev.orrery.protocol;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Platform;
import java.lang.reflect.Field;

/** Has a running node put questions and route posts in the name of another host, under its own signature. */
public final class Impostor {
    private final Platform platform;
    private final Overlay overlay;
    private final String alias;

    public Impostor(Node node, String alias) {
        this.platform = node.platform();
        this.alias = alias;
        try {
            Field field = Platform.class.getDeclaredField("overlay");
            field.setAccessible(true);
            this.overlay = (Overlay) field.get(platform);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the platform has no overlay", e);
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
        byte[] question = new ByteWriter()
                .u8(Surveys.CANVASS)
                .bytes(platform.notary().sign("question", statement))
                .raw(statement)
                .toByteArray();
        platform.soon(() -> overlay.surveyHost(to, question, unused -> {}));
    }

    public void post(String to, String topic, byte[] payload) {
        ask(to, "post", new ByteWriter().bool(false).text(topic).raw(payload).toByteArray());
    }
}
