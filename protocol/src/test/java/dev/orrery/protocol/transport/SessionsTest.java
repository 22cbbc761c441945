package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Two hosts find a session that both hold, whatever became of the earlier ones. */
class SessionsTest extends TransportFixture {
    @Test
    void aPeerThatRestartedIsReachedAgain() {
        End a = new End(1, "c", KEY);
        a.transport
                .deliver(new End(2, "c", KEY).address, new byte[1], Priority.BULK)
                .sendNow();
        run(2_000);
        End reborn = new End(2, "c", KEY);
        a.transport.deliver(reborn.address, new byte[2], Priority.BULK).sendNow();
        run(1_000);
        assertThat(reborn.received).containsExactly(new byte[2]);
    }

    @Test
    void aSessionThatThePeerHasForgottenUnconfirmedGivesWayToTheOneItUses() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        b.transport.send(a.address, new byte[1]);
        run(3_000);
        a.transport.request(b.address, new byte[1]);
        run(1_000);
        // The silence makes it dial. All that it then sends in the new session is lost.
        a.transport.request(b.address, new byte[1]);
        run(2);
        inFlight.clear();
        run(11_000);
        new End(3, "c", KEY).transport.connect(b.address);
        run(10);
        b.received.clear();

        b.transport.send(a.address, new byte[1]);
        run(1);
        a.transport.send(b.address, new byte[2]);
        run(1);

        assertThat(b.received).containsExactly(new byte[2]);
    }

    @Test
    void aSessionThatWasDialledAndLongLeftUnusedIsNotReliedOn() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.deliver(b.address, new byte[1], Priority.BULK).sendNow().cancel();
        run(11_000);
        new End(3, "c", KEY).transport.connect(b.address);
        run(10);

        a.transport.send(b.address, new byte[2]);
        run(10);

        assertThat(b.received).containsExactly(new byte[2]);
    }

    @Test
    void aPeerThatSendsInAnotherSessionDoesNotKeepADeadOneInUse() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        // Both dial at once, so each comes to send in a session of its own.
        a.transport.send(b.address, new byte[1]);
        b.transport.send(a.address, new byte[1]);
        run(3_000);
        b.received.clear();

        a.transport.deliver(b.address, new byte[2], Priority.STATE).sendNow();
        byte[] deadHeader = Arrays.copyOf(everSent.get(everSent.size() - 1).bytes(), 2);
        for (int millis = 0; millis < 2_000; millis++) {
            inFlight.removeIf(
                    packet -> packet.to().equals(b.address) && Arrays.equals(packet.bytes(), 0, 2, deadHeader, 0, 2));
            b.transport.send(a.address, new byte[1]);
            run(1);
        }

        assertThat(b.received).containsExactly(new byte[2]);
    }

    @Test
    void aPeersNewPortIsUsedWhicheverSessionShowedIt() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.send(b.address, new byte[1]);
        b.transport.send(a.address, new byte[1]);
        run(10);
        Address newPort = Address.ipv4(0x7F000001, 9);
        a.transport.send(b.address, new byte[1]);
        b.transport.receive(newPort, inFlight.remove(0).bytes());

        b.transport.send(a.address, new byte[1]);

        assertThat(inFlight).extracting(Packet::to).containsExactly(newPort);
    }

    @Test
    void aReceiptForAnEarlierRunIsNotSentToTheNext() {
        End a = new End(1, "c", KEY);
        End b = new End(2, "c", KEY);
        a.transport.send(b.address, new byte[1]);
        run(2_000);
        // Word of some other run leaves b with no keys to send with.
        b.transport.expect(a.address, 0);
        a.transport.deliver(b.address, new byte[1], Priority.BULK).sendNow();
        run(1);
        End reborn = new End(1, "c", KEY);
        List<String> receipts = new ArrayList<>();
        reborn.transport
                .deliver(b.address, new byte[2], Priority.BULK)
                .sendNow()
                .onReceived(() -> receipts.add("after " + b.received.size()));
        inFlight.removeIf(packet -> packet.from().equals(reborn.address));
        run(2_000);
        assertThat(receipts).containsExactly("after 3");
    }
}
