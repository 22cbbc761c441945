package dev.orrery.server;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/** A response's body that is encoded whole, and counts in the memory budget until the client has read it or gone. */
final class BufferedBody extends ResponseBody {
    /** The JDK copies all that it is given to write, however little the socket takes. */
    private static final int MAX_WRITE_BYTES = 64 << 10;

    private static final String WORK = "this response";

    private @Nullable Consumer<ByteWriter> content;
    private @Nullable Reservation held;
    private ByteBuffer bytes = ByteBuffer.allocate(0);
    private int length;

    /** A line end is added to the content. */
    BufferedBody(String type, Consumer<ByteWriter> content) {
        super(type, 0);
        this.content = content;
    }

    static void writeSome(ByteBuffer bytes, DataStreamChannel channel) throws IOException {
        ByteBuffer some = bytes.slice(bytes.position(), Math.min(bytes.remaining(), MAX_WRITE_BYTES));
        channel.write(some);
        bytes.position(bytes.position() + some.position());
    }

    /** Must come before it is sent, and does nothing the second time. Throws {@link OrreryException} if it does not fit. */
    synchronized void encode(HostMemory memory) {
        Consumer<ByteWriter> writer = content;
        if (writer != null) {
            content = null;
            byte[] encoded = memory.run(WORK, () -> {
                ByteWriter out = new ByteWriter();
                writer.accept(out);
                return out.u8('\n').toByteArray();
            });
            Reservation reservation = memory.unsent().open();
            memory.grow(WORK, reservation, encoded.length);
            bytes = ByteBuffer.wrap(encoded);
            length = encoded.length;
            held = reservation;
        }
    }

    @Override
    public synchronized long getContentLength() {
        return length;
    }

    @Override
    public synchronized int available() {
        return bytes.remaining();
    }

    @Override
    public synchronized void produce(DataStreamChannel channel) throws IOException {
        if (bytes.hasRemaining()) {
            writeSome(bytes, channel);
            if (!bytes.hasRemaining()) {
                channel.endStream();
            }
        }
    }

    @Override
    public synchronized void releaseResources() {
        if (held != null) {
            held.close();
        }
        // The HTTP library may keep this object until the connection's next request.
        bytes = ByteBuffer.allocate(0);
    }
}
