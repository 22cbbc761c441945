package dev.orrery.coordination.support;

import dev.orrery.protocol.Audience;
import dev.orrery.protocol.Platform;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Replies that come later than a question's own, because they wait for a disk, a program or other hosts. */
public final class Mail {
    private static final String TOPIC = "reply";

    /** May throw {@link MalformedException}. A reply can come twice, or never. */
    public interface Recipient {
        void receive(String sender, ByteReader reply);
    }

    private final Platform platform;
    private final Map<Long, Recipient> recipients = new HashMap<>(2);

    public Mail(Platform platform) {
        this.platform = platform;
        platform.respond(TOPIC, (sender, in) -> {
            Recipient recipient = recipients.get(in.fixed64());
            if (recipient != null) {
                recipient.receive(sender, in);
            }
            return null;
        });
    }

    /** Returns the box that replies are to be sent to. */
    public long open(Recipient recipient) {
        long box = platform.random().nextLong();
        recipients.put(box, recipient);
        return box;
    }

    public void close(long box) {
        recipients.remove(box);
    }

    public void reply(String host, long box, Consumer<ByteWriter> content) {
        ByteWriter out = new ByteWriter().fixed64(box);
        content.accept(out);
        platform.ask(Audience.host(host), TOPIC, out.toByteArray(), unused -> {});
    }
}
