package dev.orrery.protocol.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Garbage, copies and late packets, handed to a transport one by one. */
class StrayPacketsTest {
    private static final ClusterKey KEY = ClusterKey.generate(new Random(1));
    private static final ClusterKey OTHER_KEY = ClusterKey.generate(new Random(2));
    private static final int WELCOME = Packets.VERSION << 4 | 2;

    private final Scheduler scheduler = new Scheduler();
    private final Time time = scheduler.time();
    private final Random random = new Random(3);
    private final End a = new End(1, KEY);
    private final End b = new End(2, KEY);

    private final class End implements Transport.Listener, Crypto {
        final Address address;
        final Crypto crypto;
        final MemoryBudget memory = new MemoryBudget(100 << 20);
        final Transport transport;
        final List<byte[]> sent = new ArrayList<>();
        final List<Peer> heard = new ArrayList<>();
        int agreements;
        int overflows;

        End(int port, ClusterKey... ring) {
            time.advanceTo(0);
            address = at(port);
            crypto = new NoiseCrypto(List.of(ring), "c", random);
            transport = new Transport(
                    new AgentId("/h" + port, random.nextLong()),
                    Transport.ZONES,
                    3_000,
                    scheduler,
                    this,
                    Signer.NONE,
                    memory,
                    this);
        }

        List<byte[]> takeSent() {
            List<byte[]> packets = List.copyOf(sent);
            sent.clear();
            return packets;
        }

        void receive(Address from, byte[] packet) {
            try {
                transport.receive(from, packet);
            } catch (MalformedException garbage) {
                // A node drops it too.
            }
        }

        @Override
        public void transmit(Address to, byte[] packet) {
            sent.add(packet);
        }

        @Override
        public void message(Peer from, ByteReader message) {
            heard.add(from);
        }

        @Override
        public void refused(Address by, Refusal reason) {}

        @Override
        public void reachedSelf(Address self) {}

        @Override
        public void overflowed(Address to) {
            overflows++;
        }

        @Override
        public List<ClusterKey> givenKeys() {
            return crypto.givenKeys();
        }

        @Override
        public Initiation initiate(ClusterKey key, Payload payload) {
            Initiation initiation = crypto.initiate(key, payload);
            return new Initiation() {
                @Override
                public byte[] hello() {
                    return initiation.hello();
                }

                @Override
                public Agreement finish(byte[] welcome) {
                    agreements++;
                    return initiation.finish(welcome);
                }
            };
        }

        @Override
        public Response respond(byte[] hello, List<ClusterKey> ring) {
            Response response = crypto.respond(hello, ring);
            if (!(response instanceof AuthenticHello authentic)) {
                return response;
            }
            return new AuthenticHello(authentic.key(), authentic.peerPayload(), payload -> {
                agreements++;
                return authentic.accept().apply(payload);
            });
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void welcomesOfRandomBytesOrWithAZeroKeyCostNoArithmeticAndStopNoHandshake(boolean zeros) {
        a.transport.send(b.address, new byte[1]);
        for (int i = 0; i < 600; i++) {
            byte[] packet = zeros ? new byte[90] : junk(90);
            packet[0] = WELCOME;
            packet[1] = 0;
            a.receive(at(9), packet);
        }
        assertThat(a.agreements).isZero();

        exchange(a, b);
        assertThat(b.heard).hasSize(1);
    }

    @Test
    void aKeyHoldersWelcomeWithAZeroKeyCostsOneAgreementHoweverOftenItComes() {
        a.transport.send(b.address, new byte[1]);
        byte[] hello = a.takeSent().get(0);
        byte[] packet = new byte[90];
        packet[0] = WELCOME;
        byte[] tag = KEY.tag(Arrays.copyOfRange(hello, 2, hello.length), new byte[79]);
        System.arraycopy(tag, 0, packet, 2, tag.length);

        IntStream.range(0, 600).forEach(i -> a.receive(at(9), packet));

        assertThat(a.agreements).isEqualTo(1);
        a.transport.send(b.address, new byte[1]);
        exchange(a, b);
        assertThat(b.heard).hasSize(1);
    }

    @Test
    void aHelloThatIsAlteredOrComesFromManyAddressesCostsOneAgreementAndStopsNoHandshake() {
        a.transport.send(b.address, new byte[1]);
        byte[] hello = a.takeSent().get(0);
        for (int i = 0; i < 1_000; i++) {
            byte[] altered = hello.clone();
            altered[i % hello.length] ^= (byte) (1 + i / hello.length);
            b.receive(a.address, altered);
            b.receive(at(100 + i), hello);
        }
        assertThat(b.agreements).isEqualTo(1);
        assertThat(b.takeSent().size()).isLessThan(100);

        End honest = new End(3, KEY);
        honest.transport.send(b.address, new byte[1]);
        exchange(honest, b);
        assertThat(b.heard).hasSize(1);
    }

    @Test
    void aWelcomeIsSentAgainAboutAsOftenAsADialAsksAndOnlyWhileOneLasts() {
        a.transport.send(b.address, new byte[1]);
        byte[] hello = a.takeSent().get(0);
        for (int millis = 0; millis < 10_000; millis++) {
            time.advanceTo(millis);
            b.receive(a.address, hello);
        }
        assertThat(b.takeSent().size()).isBetween(10_000 / 90, 10_000 / 40);

        for (int seconds = 10; seconds < 600; seconds++) {
            time.advanceTo(1_000L * seconds);
            b.receive(a.address, hello);
        }
        assertThat(b.sent).isEmpty();
        assertThat(b.agreements).isEqualTo(1);
    }

    @Test
    void aCopyOfAHelloThatComesFirstFromElsewhereDoesNotMoveThePeer() {
        a.transport.send(b.address, new byte[1]);
        b.receive(at(9), a.sent.get(0));
        b.sent.clear();

        exchange(a, b);

        assertThat(b.heard).extracting(Peer::address).containsExactly(a.address);
    }

    @Test
    void junkDoesNotKeepAPeerFromTryingItsNextKey() {
        for (int i = 0; i < 600; i++) {
            b.receive(at(9), junk(90));
        }
        b.sent.clear();
        End rotated = new End(3, OTHER_KEY, KEY);

        rotated.transport.send(b.address, new byte[1]);
        exchange(rotated, b);

        assertThat(b.heard).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3_000})
    void copiesOfAMessageThatComeADayLateDeliverNothing(int size) {
        connect();
        a.transport.deliver(b.address, new byte[size], Priority.BULK).sendNow();
        List<byte[]> late = a.takeSent();
        time.advanceTo(200);
        scheduler.runTurn();
        exchange(a, b);
        assertThat(b.heard).hasSize(1);

        time.advanceTo(86_400_000);
        late.forEach(packet -> b.receive(a.address, packet));
        assertThat(b.heard).hasSize(1);

        a.transport.deliver(b.address, new byte[size], Priority.BULK).sendNow();
        exchange(a, b);
        assertThat(b.heard).hasSize(2);
    }

    @Test
    void aLateCopyDeliversNothingAfterManyOtherSendersHaveComeAndGone() {
        connect();
        a.transport.deliver(b.address, new byte[1], Priority.BULK).sendNow();
        List<byte[]> late = a.takeSent();
        time.advanceTo(200);
        scheduler.runTurn();
        exchange(a, b);
        for (int run = 1; run <= 80; run++) {
            End restarted = new End(3, KEY);
            time.advanceTo(40_000L * run);
            restarted.transport.deliver(b.address, new byte[1], Priority.BULK).sendNow();
            exchange(restarted, b);
        }

        late.forEach(packet -> b.receive(a.address, packet));

        assertThat(b.heard).hasSize(1 + 80);
    }

    @Test
    void aDatagramThatGoesByAnOldSessionAndANewOneIsDeliveredOnce() {
        connect();
        a.transport.request(b.address, new byte[1]);
        a.sent.clear();
        time.advanceTo(3_000);

        a.transport.request(b.address, new byte[1]);
        exchange(a, b);

        assertThat(b.agreements).isEqualTo(2);
        assertThat(b.heard).hasSize(1);
    }

    @Test
    void aMessageThatFindsTheQueueFullIsReported() {
        IntStream.range(0, 16_385)
                .forEach(i -> a.transport
                        .deliver(b.address, new byte[1], Priority.BULK)
                        .sendNow());

        assertThat(a.overflows).isEqualTo(1);
    }

    private void connect() {
        a.transport.send(b.address, new byte[1]);
        exchange(a, b);
        b.heard.clear();
    }

    /** No time passes, so nothing is sent again. */
    private void exchange(End one, End other) {
        while (!one.sent.isEmpty() || !other.sent.isEmpty()) {
            one.takeSent().forEach(packet -> other.receive(one.address, packet));
            other.takeSent().forEach(packet -> one.receive(other.address, packet));
            scheduler.runTurn();
        }
    }

    private byte[] junk(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private static Address at(int port) {
        return Address.ipv4(0x7F000001, port);
    }
}
