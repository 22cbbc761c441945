package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Loopback;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.Value;
import org.msgpack.value.ValueFactory;

/** One connection to a Serf agent. Each request and reply is a MessagePack header, which a body may follow. */
public final class SerfRpc implements AutoCloseable {
    private final Socket socket;
    private final MessagePacker out;
    private final MessageUnpacker in;
    private long sequence;

    public SerfRpc(String ip) {
        try {
            socket = new Socket(ip, Loopback.API_PORT);
            socket.setTcpNoDelay(true);
            out = MessagePack.newDefaultPacker(socket.getOutputStream());
            in = MessagePack.newDefaultUnpacker(socket.getInputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        call("handshake", Map.of("Version", 1));
    }

    public static Value field(Value map, String name) {
        return Objects.requireNonNull(map.asMapValue().map().get(ValueFactory.newString(name)), name);
    }

    /** Sends a request and reads the next header, and returns the request's sequence number. */
    public long call(String command, Map<String, ?> body) {
        send(command, body);
        header();
        return sequence;
    }

    void send(String command, Map<String, ?> body) {
        try {
            pack(Map.of("Command", command, "Seq", ++sequence));
            pack(body);
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads a header, and returns the sequence number of the request that it answers. */
    public long header() {
        Value header = read();
        String error = field(header, "Error").toString();
        if (!error.isEmpty()) {
            throw new IllegalStateException("Serf: " + error);
        }
        return field(header, "Seq").asIntegerValue().asLong();
    }

    public Value read() {
        try {
            return in.unpackValue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void pack(Object value) throws IOException {
        if (value instanceof Map<?, ?> map) {
            out.packMapHeader(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                pack(entry.getKey());
                pack(entry.getValue());
            }
        } else if (value instanceof List<?> list) {
            out.packArrayHeader(list.size());
            for (Object item : list) {
                pack(item);
            }
        } else if (value instanceof Number number) {
            out.packLong(number.longValue());
        } else {
            out.packString((String) value);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
