package dev.orrery.bench.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.bench.cluster.rig.Topology;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;

/**
 * One host fetches bytes from another over a TCP connection that stays open, with no encryption. Each end is a process
 * at its host's site.
 */
final class TcpTransfer implements AutoCloseable {
    private static final int PORT = 7470;

    private final Process server;
    private final Process client;
    private final BufferedReader clientSays;

    TcpTransfer(Topology topology, int clientHost, int serverHost, int bytes) throws IOException {
        String address = topology.gossipIp(serverHost);
        server = start(topology, serverHost, List.of("serve", address, Integer.toString(bytes)));
        expectLine(server.inputReader(UTF_8));
        client = start(topology, clientHost, List.of("fetch", address, Integer.toString(bytes)));
        clientSays = client.inputReader(UTF_8);
        expectLine(clientSays);
    }

    /** Returns the milliseconds from the request to the last byte. */
    double fetch() {
        try {
            client.getOutputStream().write(0);
            client.getOutputStream().flush();
            return Double.parseDouble(expectLine(clientSays));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        client.destroy();
        server.destroy();
    }

    private static Process start(Topology topology, int host, List<String> arguments) throws IOException {
        return new ProcessBuilder(topology.command(host, Namespace.java(TcpTransfer.class, arguments)))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String expectLine(BufferedReader from) throws IOException {
        String line = from.readLine();
        if (line == null) {
            throw new IOException("one end of the TCP transfer has stopped");
        }
        return line;
    }

    /** One end. Each byte of the client's input starts a transfer. */
    public static void main(String[] args) throws IOException {
        InetAddress address = InetAddress.getByName(args[1]);
        byte[] content = new byte[Integer.parseInt(args[2])];
        if (args[0].equals("serve")) {
            serve(address, content);
        } else {
            fetchOnRequest(address, content);
        }
    }

    private static void serve(InetAddress address, byte[] content) throws IOException {
        try (ServerSocket listener = new ServerSocket(PORT, 1, address)) {
            System.out.println("listening");
            try (Socket socket = listener.accept()) {
                socket.setTcpNoDelay(true);
                while (socket.getInputStream().read() >= 0) {
                    socket.getOutputStream().write(content);
                }
            }
        }
    }

    private static void fetchOnRequest(InetAddress address, byte[] content) throws IOException {
        try (Socket socket = new Socket(address, PORT)) {
            socket.setTcpNoDelay(true);
            InputStream in = socket.getInputStream();
            OutputStream out = socket.getOutputStream();
            System.out.println("connected");
            while (System.in.read() >= 0) {
                double start = Clock.millis();
                out.write(0);
                if (in.readNBytes(content, 0, content.length) < content.length) {
                    throw new IOException("the server closed the connection");
                }
                System.out.println(Clock.millis() - start);
            }
        }
    }
}
