package dev.orrery.agent.internal.net;

import static dev.orrery.agent.internal.net.FakeNetwork.ip;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Linux has every address of 127.0.0.0/8 on loopback, and replies from 127.0.0.1 unless it is told otherwise. */
@EnabledOnOs(OS.LINUX)
@Timeout(30)
class UdpPortTest {
    private final FakeNetwork machine = new FakeNetwork().set("lo 127.0.0.1", "lo 127.0.0.2", "lo 127.0.0.3");
    private final UdpPort port = UdpPort.bind(new InetSocketAddress(ip("0.0.0.0"), 0));

    private int tries;

    @AfterEach
    void close() {
        port.close();
    }

    @Test
    void aReplyComesFromTheAddressThatWasAsked() throws IOException {
        port.replyFromAddressAsked(machine);
        for (String asked : List.of("127.0.0.2", "127.0.0.3", "127.0.0.1")) {
            assertThat(sourceOfReply(port, asked)).isEqualTo(ip(asked));
        }
    }

    @Test
    void soDoesTheFirstReplyAtANewAddress() throws IOException {
        port.replyFromAddressAsked(machine);
        machine.set("lo 127.0.0.1", "lo 127.0.0.4");
        assertThat(sourceOfReply(port, "127.0.0.4")).isEqualTo(ip("127.0.0.4"));
        assertThat(tries).isOne();
    }

    @Test
    void aPacketToOneOfSeveralNewAddressesIsNotAnsweredFromAnother() throws IOException {
        port.replyFromAddressAsked(machine);
        machine.set("lo 127.0.0.1", "lo 127.0.0.4", "lo 127.0.0.5");
        assertThat(sourceOfReply(port, "127.0.0.5")).isEqualTo(ip("127.0.0.5"));
    }

    @Test
    void anAddressThatIsNotListedIsStillServed() throws IOException {
        port.replyFromAddressAsked(machine);
        machine.set("lo 127.0.0.1");
        port.replyFromAddressAsked(machine);
        // The socket of an address that is gone is released when the port next waits.
        port.await(1);
        assertThat(sourceOfReply(port, "127.0.0.2")).isEqualTo(ip("127.0.0.1"));
    }

    @Test
    void aDualStackPortDoesTheSame() throws IOException {
        try (UdpPort dual = UdpPort.bindDualStack(new InetSocketAddress(ip("0.0.0.0"), 0))) {
            dual.replyFromAddressAsked(machine);
            assertThat(sourceOfReply(dual, "127.0.0.3")).isEqualTo(ip("127.0.0.3"));
        }
    }

    @Test
    void noOtherSocketCanShareThePortUntilItIsClosed() throws IOException {
        port.replyFromAddressAsked(machine);
        List<String> addresses = List.of("0.0.0.0", "127.0.0.2", "127.0.0.9");
        for (String address : addresses) {
            assertThatThrownBy(() -> bindShared(address)).isInstanceOf(BindException.class);
        }
        port.close();
        for (String address : addresses) {
            bindShared(address);
        }
    }

    @Test
    void aPortMovesToAnotherAddress() throws IOException {
        try (UdpPort moving = UdpPort.bind(new InetSocketAddress(ip("127.0.0.2"), 0))) {
            moving.rebind(
                    new InetSocketAddress(ip("127.0.0.3"), moving.address().getPort()));
            assertThat(sourceOfReply(moving, "127.0.0.3")).isEqualTo(ip("127.0.0.3"));
        }
    }

    private void bindShared(String address) throws IOException {
        try (DatagramSocket socket = new DatagramSocket(null)) {
            socket.setReuseAddress(true);
            socket.bind(new InetSocketAddress(ip(address), port.address().getPort()));
        }
    }

    /** The client asks until the server has a packet. */
    private InetAddress sourceOfReply(UdpPort server, String asked) throws IOException {
        try (DatagramSocket client = new DatagramSocket(0, ip("127.0.0.1"))) {
            client.setSoTimeout(10_000);

            List<Address> senders = new ArrayList<>();
            while (senders.isEmpty() && !Thread.currentThread().isInterrupted()) {
                client.send(new DatagramPacket(
                        new byte[1], 1, ip(asked), server.address().getPort()));
                tries++;
                server.await(1_000);
                server.drain(1, (from, packet) -> senders.add(from));
            }
            server.send(senders.get(0), new byte[1]);
            DatagramPacket reply = new DatagramPacket(new byte[1], 1);
            client.receive(reply);
            return reply.getAddress();
        }
    }
}
