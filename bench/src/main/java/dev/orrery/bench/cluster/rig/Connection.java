package dev.orrery.bench.cluster.rig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.orrery.base.ByteWriter;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A blocking socket to a member, with just enough HTTP/1.1 and gRPC for one call at a time. A client library would take
 * a share of the cores that differs by protocol. Replies are text with a character for each byte.
 */
public final class Connection {
    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int SETTINGS = 4;
    private static final int PING = 6;
    private static final int WINDOW_UPDATE = 8;
    private static final int END_STREAM_OR_ACK = 1;
    private static final int END_HEADERS = 4;
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");

    private final DataInputStream in;
    private final OutputStream out;
    private int stream = -1;

    public Connection(int member) {
        try {
            Socket socket = new Socket(Loopback.address(member), Loopback.API_PORT);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(30_000);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            out = socket.getOutputStream();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String post(String path, String token, String body) {
        try {
            out.write(("POST " + path + " HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer " + token
                            + "\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)
                    .getBytes(ISO_8859_1));
            StringBuilder head = new StringBuilder();
            while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
                head.append((char) in.readUnsignedByte());
            }
            Matcher length = LENGTH.matcher(head);
            String reply =
                    length.find() ? new String(in.readNBytes(Integer.parseInt(length.group(1))), ISO_8859_1) : "";
            if (head.indexOf("HTTP/1.1 200") != 0) {
                throw new IllegalStateException(path + " failed: " + reply);
            }
            return reply;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String call(String method, byte[] message) {
        ByteWriter request = new ByteWriter();
        if (stream < 0) {
            request.raw("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(ISO_8859_1));
            request.raw(frame(SETTINGS, 0, 0, new byte[0]));
            request.raw(frame(
                    WINDOW_UPDATE, 0, 0, ByteBuffer.allocate(4).putInt(1 << 30).array()));
        }
        stream += 2;
        ByteWriter headers = new ByteWriter();
        for (String header : List.of(
                ":method=POST",
                ":scheme=http",
                ":path=" + method,
                ":authority=bench",
                "content-type=application/grpc",
                "te=trailers")) {
            int equals = header.indexOf('=');
            headers.u8(0).text(header.substring(0, equals)).text(header.substring(equals + 1));
        }
        byte[] data = ByteBuffer.allocate(5 + message.length)
                .put((byte) 0)
                .putInt(message.length)
                .put(message)
                .array();
        request.raw(frame(HEADERS, END_HEADERS, stream, headers.toByteArray()));
        try {
            out.write(request.raw(frame(DATA, END_STREAM_OR_ACK, stream, data)).toByteArray());
            String reply = readStream();
            // A call that fails has trailers and no message.
            if (reply.isEmpty()) {
                throw new IllegalStateException(method + " failed");
            }
            return reply;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String readStream() throws IOException {
        StringBuilder reply = new StringBuilder();
        while (true) {
            int lengthAndType = in.readInt();
            int type = lengthAndType & 0xFF;
            boolean flagged = (in.readUnsignedByte() & END_STREAM_OR_ACK) != 0;
            in.skipNBytes(Integer.BYTES);
            byte[] payload = in.readNBytes(lengthAndType >>> 8);
            if (type == DATA) {
                reply.append(new String(payload, ISO_8859_1));
            } else if (type == HEADERS && flagged) {
                return reply.toString();
            } else if ((type == SETTINGS || type == PING) && !flagged) {
                out.write(frame(type, END_STREAM_OR_ACK, 0, type == PING ? payload : new byte[0]));
            }
        }
    }

    private static byte[] frame(int type, int flags, int stream, byte[] payload) {
        return ByteBuffer.allocate(9 + payload.length)
                .putInt(payload.length << 8 | type)
                .put((byte) flags)
                .putInt(stream)
                .put(payload)
                .array();
    }
}
